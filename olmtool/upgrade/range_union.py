"""Joining skip ranges, without the text growing by one alternative for each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from olmtool.core.ranges import Range, Term
from olmtool.core.versions import Version, parse_version

# A place just before or just after a version, or beyond them all. Tuples order as the places do.
_Cut = tuple[int, Version | tuple[()], bool]
_BOTTOM: _Cut = (-1, (), False)
_TOP: _Cut = (1, (), False)


class _Span(NamedTuple):
    low: _Cut
    high: _Cut


def widened(own: Range | None, others: Iterable[Range], ceiling: Version) -> str | None:
    """A range with `own`, and all of the others below `ceiling`. None if `own` is enough."""
    before = _merged(_spans(own) if own else [])
    limit: _Cut = (0, ceiling, False)
    clipped = (_Span(low, min(high, limit)) for other in others for low, high in _spans(other))
    after = _merged([*before, *clipped])
    return None if after == before else " || ".join(map(_text, after))


def sample_versions(ranges: Iterable[Range]) -> list[Version]:
    """Each bound, and a version from each gap between two, which the ranges treat alike."""
    bounds = {term.version for each in ranges for terms in each.alternatives for term in terms}
    following = map(_next_version, bounds)
    return sorted({*bounds, *filter(None, map(parse_version, ["0.0.0-0", *following]))})


def _next_version(version: Version) -> str:
    if version.prerelease:
        return f"{version.major}.{version.minor}.{version.patch}-{version.prerelease}.0"
    return f"{version.major}.{version.minor}.{version.patch + 1}-0"


def _spans(versions: Range) -> list[_Span]:
    return [span for terms in versions.alternatives for span in _spans_of_terms(terms)]


def _spans_of_terms(terms: Sequence[Term]) -> list[_Span]:
    low, high = _BOTTOM, _TOP
    for operator, version in terms:
        if operator in ("=", ">", ">="):
            low = max(low, (0, version, operator == ">"))
        if operator in ("=", "<", "<="):
            high = min(high, (0, version, operator != "<"))
    spans = []
    for hole in sorted(version for operator, version in terms if operator == "!="):
        spans.append(_Span(low, min(high, (0, hole, False))))
        low = max(low, (0, hole, True))
    return [*spans, _Span(low, high)]


def _merged(spans: Iterable[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for span in sorted(span for span in spans if span.low < span.high):
        if merged and span.low <= merged[-1].high:
            merged[-1] = _Span(merged[-1].low, max(merged[-1].high, span.high))
        else:
            merged.append(span)
    return merged


def _text(span: _Span) -> str:
    (_, lowest, after_lowest), (_, highest, after_highest) = span
    if lowest and lowest == highest:
        return f"={lowest}"
    terms = [
        *([f"{'>' if after_lowest else '>='}{lowest}"] if lowest else []),
        *([f"{'<=' if after_highest else '<'}{highest}"] if highest else []),
    ]
    return " ".join(terms) or ">=0.0.0-0"
