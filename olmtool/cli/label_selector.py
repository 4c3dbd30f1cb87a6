"""Kubernetes label selectors in their text form, as `--select-optional` takes them."""

import re
from collections.abc import Mapping

from olmtool.core.errors import UsageError

_WORD = r"[A-Za-z0-9](?:[A-Za-z0-9_./-]*[A-Za-z0-9])?"
_VALUE = rf"\s*(?:{_WORD}\s*)?"
_EXISTENCE = re.compile(rf"(!?)\s*({_WORD})")
_EQUALITY = re.compile(rf"({_WORD})\s*(==?|!=)({_VALUE})")
_MEMBERSHIP = re.compile(rf"({_WORD})\s+(in|notin)\s*\(({_VALUE}(?:,{_VALUE})*)\)")
_REQUIREMENT = re.compile(r"(?:^|,)((?:[^,(]|\([^)]*)*)")  # a comma inside a set ends none


def selector_matches(selector: str, labels: Mapping[str, str]) -> bool:
    # A list, so that a slip after a requirement that fails is still reported.
    results = [_holds(part.strip(), labels) for part in _REQUIREMENT.findall(selector)]
    return all(results)


def _holds(requirement: str, labels: Mapping[str, str]) -> bool:
    if match := _EXISTENCE.fullmatch(requirement):
        return (match[2] in labels) != bool(match[1])
    if match := _EQUALITY.fullmatch(requirement) or _MEMBERSHIP.fullmatch(requirement):
        key, operator, values = match.groups()
        listed = labels.get(key) in [value.strip() for value in values.split(",")]
        return listed != (operator in ("!=", "notin"))
    raise UsageError(
        f"the selector's requirement `{requirement}` cannot be read",
        "write it like suite=operatorframework, name!=multiarch or 'name in (a,b)'",
    )
