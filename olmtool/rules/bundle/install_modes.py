"""How the CSV says to install the operator, and which sets of namespaces it can watch."""

from collections.abc import Iterator

from olmtool.bundle.format import INSTALL_MODES
from olmtool.core.errors import closest
from olmtool.core.findings import Severity
from olmtool.core.rule import Fault, Skip
from olmtool.rules.bundle.unread import unread_field
from olmtool.rules.subjects import OPERATOR, Operator


@OPERATOR.rule("csv/install-modes-missing", Severity.ERROR)
def install_modes_missing(operator: Operator) -> Iterator[Fault | Skip]:
    """The CSV lists its install modes.

    A mode that is not listed is unsupported, so OLM fails the install in every namespace.
    """
    modes = operator.csv.spec["installModes"]
    if skip := unread_field(operator.csv, modes):
        yield skip
    elif not modes:
        advice = "add `installModes`, with an item such as `{type: AllNamespaces, supported: true}`"
        yield Fault("the CSV lists no install modes", modes, advice)


@OPERATOR.rule("csv/install-modes-none-supported", Severity.ERROR)
def install_modes_none_supported(operator: Operator) -> Iterator[Fault | Skip]:
    """At least one install mode is supported.

    No OperatorGroup can match the CSV otherwise, so OLM fails the install in every namespace.
    """
    modes = operator.csv.spec["installModes"]
    if skip := unread_field(operator.csv, modes):
        yield skip
    elif modes and not operator.csv.supported_modes:
        advice = "set `supported: true` on each mode that the operator works in"
        yield Fault("none of the install modes is supported", modes, advice)


@OPERATOR.rule("csv/install-mode-duplicate", Severity.ERROR)
def install_mode_duplicate(operator: Operator) -> Iterator[Fault]:
    """No install mode is listed twice.

    OLM v0 fails a CSV that repeats a mode, even when both items agree.
    """
    seen = set()
    for mode in operator.csv.spec["installModes"]:
        name = mode["type"].text
        if name and name in seen:
            yield Fault(f"the install mode {name} is listed twice", mode["type"], "remove one item")
        seen.add(name)


@OPERATOR.rule("csv/install-mode-unknown", Severity.ERROR)
def install_mode_unknown(operator: Operator) -> Iterator[Fault]:
    """Each install mode is OwnNamespace, SingleNamespace, MultiNamespace or AllNamespaces.

    No OperatorGroup matches any other, so users cannot install in the mode that was meant. It is
    a warning for a mode that is listed as unsupported.
    """
    csv = operator.csv
    for mode in csv.spec["installModes"]:
        name = mode["type"]
        if name.text not in INSTALL_MODES and csv.decoded.failure_touching(mode) is None:
            meant = closest(name.text, INSTALL_MODES) or f"one of {', '.join(INSTALL_MODES)}"
            yield Fault(
                f"`{name.text}` is no install mode" if name.text else "an install mode has no type",
                name,
                f"set `type` to {meant}",
                None if mode["supported"] else Severity.WARNING,
            )


@OPERATOR.rule("csv/install-strategy-invalid", Severity.ERROR)
def install_strategy_invalid(operator: Operator) -> Iterator[Fault]:
    """The install strategy is `deployment`.

    OLM v0 knows no other, not even `Deployment`, and cannot plan the install.
    """
    strategy = operator.csv.spec["install"]["strategy"]
    if strategy.text not in ("", "deployment"):
        yield Fault(f"`{strategy.text}` is no install strategy", strategy, "set it to deployment")


@OPERATOR.rule("csv/conversion-requires-all-namespaces", Severity.ERROR)
def conversion_requires_all_namespaces(operator: Operator) -> Iterator[Fault]:
    """An operator with a conversion webhook supports only the AllNamespaces mode.

    A CRD has one converter for the whole cluster, so OLM fails a CSV that could be installed
    more than once.
    """
    csv = operator.csv
    converted = [name for webhook in csv.webhooks for name in webhook["conversionCRDs"].texts]
    others = [
        mode
        for mode in csv.spec["installModes"]
        if mode["supported"].value is True and mode["type"].text not in ("", "AllNamespaces")
    ]
    if converted and others:
        names = ", ".join(mode["type"].text for mode in others)
        yield Fault(
            f"the CSV has a conversion webhook for {converted[0]}, but supports {names}",
            others[0]["supported"],
            "set `supported: true` on AllNamespaces, and `false` on every other mode",
        )
