"""What a scaffold wrote for the author to replace."""

from collections.abc import Iterator

from olmtool.core.findings import Severity
from olmtool.core.platform import Target
from olmtool.core.rule import Fault
from olmtool.rules.subjects import OPERATOR, Operator


@OPERATOR.rule("csv/placeholder-left", Severity.WARNING, target=Target.OPERATORHUB)
def placeholder_left(operator: Operator) -> Iterator[Fault]:
    """The listing has none of the scaffold's placeholders.

    They pass every check of the hubs, and a published bundle shows them for good.
    """
    spec = operator.csv.spec
    fields = [
        (spec["description"], " description. TODO."),
        (spec["provider"]["name"], "Provider Name"),
        (spec["provider"]["url"], "://your.domain"),
        *((entry["email"], "your@email.com") for entry in spec["maintainers"]),
        *((entry["url"], ".domain") for entry in spec["links"]),
    ]
    for node, placeholder in fields:
        if node.text.endswith(placeholder):
            message = f"`{node.dotted_path}` is still the scaffold's placeholder"
            yield Fault(message, node, "put your own value in the base CSV, and generate again")
