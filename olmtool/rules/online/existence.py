"""Whether the images are there."""

from collections.abc import Iterator

from olmtool.core.findings import Severity
from olmtool.core.rule import Fault, Skip
from olmtool.rules.bundle.unread import unread_field
from olmtool.rules.subjects import ONLINE, OnlineOperator


@ONLINE.rule("image/not-found", Severity.ERROR)
def not_found(operator: OnlineOperator) -> Iterator[Fault | Skip]:
    """Every image that the CSV names is in its registry.

    A pod whose image is absent never starts, and one absent related image fails the mirroring of a
    catalog. An image that only an annotation names, as in an example, gets a warning. This runs
    only with `--online`.
    """
    csv = operator.csv
    if skip := unread_field(csv, csv.install_spec["deployments"], csv.spec["relatedImages"]):
        yield skip
    for use in operator.first_uses:
        lookup = operator.lookups[use.image]
        if lookup.exists is None:
            yield Skip(f"cannot tell whether {use.image} exists: {lookup.failure}")
        elif not lookup.exists:
            yield Fault(
                f"the image {use.image} is not in its registry",
                use.node,
                "push it before the bundle is published, or correct the reference",
                Severity.WARNING if use.in_annotation else None,
            )
