"""The CSV's fields that the OpenShift hub shows in its listing.

What a `hub/` or `csv/` rule reports is left to it: a missing display name, provider, icon or
version, a malformed maintainer or link, and an unknown capability level or category.
"""

import binascii
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from olmtool.bundle.csv import Csv
from olmtool.core.document import Node
from olmtool.core.findings import Severity
from olmtool.core.rule import Fault, Skip
from olmtool.rules.bundle.unread import unread_field
from olmtool.rules.pipeline.exemptions import hub_check
from olmtool.rules.subjects import SUBMISSION, Submission

_Judge = Callable[[str], str | None]
"""Says what is wrong with a value, if anything."""


class _Field(NamedTuple):
    node: Node
    advice: str
    judge: _Judge | None = None
    blank_reported_elsewhere: bool = False


def _field_faults(csv: Csv, fields: list[_Field]) -> Iterator[Fault | Skip]:
    for node, advice, judge, blank_reported_elsewhere in fields:
        is_annotation = node.path[0] == "metadata"
        name = f"annotation `{node.path[-1]}`" if is_annotation else f"`{node.dotted_path}`"
        is_blank = not (node.text.strip() if node.text else node)
        if skip := unread_field(csv, node):
            yield skip
        elif is_blank and not blank_reported_elsewhere:
            yield Fault(f"the CSV has no {name}", node, advice)
        elif not is_blank and judge and (flaw := judge(node.literal)):
            yield Fault(f"{'the ' if is_annotation else ''}{name} {flaw}", node, advice)


def _at_least(length: int) -> _Judge:
    return lambda text: f"has fewer than {length} characters" if len(text) < length else None


def _short_first_line(text: str) -> str | None:
    return _at_least(3)(text.partition("\n")[0])


def _starting_like(pattern: str, kind: str) -> _Judge:
    return lambda text: None if re.match(pattern, text) else f"is `{text}`, which is not {kind}"


def _not_base64(text: str) -> str | None:
    try:
        binascii.a2b_base64("".join(text.split()), strict_mode=True)
    except ValueError:
        return "is not base64"
    return None


def _not_a_time(text: str) -> str | None:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        if not re.fullmatch(r"[0-9]{4}(-(0[1-9]|1[0-2]))?", text):
            return f"is `{text}`, which is not an ISO 8601 time"
    return None


def _has_newer_category(text: str) -> str | None:
    """The one category that operator-sdk knows and the OpenShift hub's own list lacks."""
    if "Observability" in map(str.strip, text.split(",")):
        return "lists Observability, which is valid but which the OpenShift hub warns of"
    return None


@SUBMISSION.rule("pipeline/field-required", Severity.ERROR)
@hub_check("check_required_fields")
def field_required(submission: Submission) -> Iterator[Fault | Skip]:
    """The CSV has a description, a maintainer, a link, usable names and an icon that decodes.

    The OpenShift hub refuses a bundle without them. It wants 20 characters of description, and 3
    in the display name and in the provider's name.
    """
    spec = submission.csv.spec
    encode = "put the output of `base64 <image file>` there, with no `data:` before it"
    fields = [
        _Field(spec["displayName"], "write the operator's full name", _short_first_line, True),
        _Field(spec["provider"]["name"], "write the provider's full name", _short_first_line, True),
        _Field(
            spec["description"], "describe the operator in 20 characters or more", _at_least(20)
        ),
        _Field(spec["maintainers"], "list at least one, with a `name` and an `email`"),
        _Field(spec["links"], "list at least one, with a `name` and a `url`"),
        *(_Field(icon["base64data"], encode, _not_base64, True) for icon in spec["icon"]),
    ]
    return _field_faults(submission.csv, fields)


@SUBMISSION.rule("pipeline/field-recommended", Severity.WARNING)
@hub_check("check_required_fields")
def field_recommended(submission: Submission) -> Iterator[Fault | Skip]:
    """The CSV has keywords, and the annotations from which the OpenShift console builds its tile.

    These are `capabilities`, `categories`, `containerImage`, `createdAt`, `description`,
    `repository` and `support`. Without them the operator is harder to find, and the hub warns.
    """
    csv, given = submission.csv, submission.csv.annotations
    image = _starting_like(r"([^/]+/)+[^/:]+:.+", "an image with a path and a tag or digest")
    url = _starting_like(r"https?://.+", "an http or https URL")
    category = "list those that fit, with commas between them, such as `Monitoring, Security`"
    fields = [
        _Field(csv.spec["keywords"], "list the words that users would search for"),
        _Field(
            given["capabilities"], "add one, such as `Basic Install`", None, "capabilities" in given
        ),
        _Field(given["categories"], category, _has_newer_category, "categories" in given),
        _Field(given["containerImage"], "set it to the operator's image, in full", image),
        _Field(given["createdAt"], 'write a time such as "2024-05-01T12:00:00Z"', _not_a_time),
        _Field(given["description"], "sum up the operator in one line", _at_least(10)),
        _Field(given["repository"], "set it to the URL of the operator's source", url),
        _Field(given["support"], "name who supports the operator", _at_least(3)),
    ]
    return _field_faults(csv, fields)
