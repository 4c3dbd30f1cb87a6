"""The CSV's version, and the releases that it says it upgrades from."""

import re
from collections.abc import Iterator

from olmtool.bundle.csv import Csv
from olmtool.core.findings import Severity
from olmtool.core.names import is_subdomain
from olmtool.core.ranges import RangeError, drops_a_word, parse_range
from olmtool.core.rule import Fault, Skip
from olmtool.core.versions import Version, parse_version, version_text_in
from olmtool.rules.bundle.unread import unread_field
from olmtool.rules.subjects import OPERATOR, Operator


@OPERATOR.rule("csv/version-not-strict", Severity.ERROR)
def version_not_strict(operator: Operator) -> Iterator[Fault | Skip]:
    """`spec.version` is a full semantic version, and the one in the CSV's name.

    operator-sdk takes `v1.2`, but opm copies it into the catalog as it is, which makes the whole
    catalog invalid. A name with another version is a warning: OLM orders releases by
    `spec.version`, while users go by the name.
    """
    csv = operator.csv
    node = csv.spec["version"]
    named = version_text_in(csv.name)
    if skip := unread_field(csv, node):
        yield skip
    elif not node.present:
        example = named or "1.2.0"
        yield Fault("the CSV has no `spec.version`", node, f"add it, as in `version: {example}`")
    elif (version := parse_version(node.text)) is None:
        message = f"`{node.text}` is not a full semantic version"
        yield Fault(message, node, f"write {csv.version}")
    elif named and is_subdomain(csv.name) and not _is_named_for(version, csv):
        message = f"the version is {version}, but the CSV is named {csv.name}"
        yield Fault(message, node, "give both the same version", Severity.WARNING)


def _is_named_for(version: Version, csv: Csv) -> bool:
    """A name cannot hold a `+` or a capital, so the build may be respelt or left out."""

    def fold(text: str) -> str:
        return re.sub(r"[-+]", ".", text.lower())

    forms = [version.text, version.text.partition("+")[0]]
    # csv/release-name-mismatch judges the name of a release.
    return bool(csv.spec["release"]) or any(
        re.search(rf"\.v?{re.escape(fold(form))}$", fold(csv.name)) for form in forms
    )


@OPERATOR.rule("csv/skip-range-invalid", Severity.ERROR)
def skip_range_invalid(operator: Operator) -> Iterator[Fault]:
    """`olm.skipRange` is a version range, and the CSV does not upgrade from itself.

    A range that does not parse makes the whole catalog invalid, and so does a release that
    replaces or skips itself. A range that holds the CSV's own version is a warning.
    """
    csv = operator.csv
    if csv.skip_range.text:
        yield from _range_faults(csv)
    for edge in (csv.spec["replaces"], *csv.spec["skips"]):
        if csv.name and edge.text == csv.name:
            message = f"{csv.name} {edge.path[1]} itself"
            yield Fault(message, edge, "name an earlier release, or remove it")


def _range_faults(csv: Csv) -> Iterator[Fault]:
    node, version = csv.skip_range, csv.version
    advice = f'write a range such as ">=0.1.0 <{version or "1.2.0"}"'
    try:
        skipped = parse_range(node.text)
    except RangeError as error:
        yield Fault(f"the skip range `{node.text}` is not a version range: {error}", node, advice)
        return
    if skipped.surprises:
        message = f"OLM misreads the skip range `{node.text}`: {'; '.join(skipped.surprises)}"
        yield Fault(message, node, advice, None if drops_a_word(node.text) else Severity.WARNING)
    elif version and skipped.contains(version):
        message = f"the skip range `{node.text}` holds the CSV's own version, {version}"
        yield Fault(message, node, f"end the range with `<{version}`", Severity.WARNING)
