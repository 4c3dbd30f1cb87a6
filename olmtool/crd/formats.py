"""The string formats that the API server enforces, each as lenient or strict as it is there."""

import re
from collections.abc import Callable
from typing import Any

from olmtool.crd.patterns import matches

_HEX = "[[:xdigit:]]"
_NANOSECONDS = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": 10**9}
_NANOSECONDS |= {"m": 60 * 10**9, "h": 3600 * 10**9}
_DAY = 24 * _NANOSECONDS["h"]
_SHORT_UNITS = {**_NANOSECONDS, "hr": _NANOSECONDS["h"], "d": _DAY, "w": 7 * _DAY, "wk": 7 * _DAY}
_UNIT_WORDS = {"nano": "ns", "micro": "us", "milli": "ms", "sec": "s", "min": "m", "hour": "h"}
_UNIT_WORDS |= {"day": "d", "week": "w"}


def is_enforced(format: Any) -> bool:
    return type(format) is str and format.replace("-", "") in _CHECKS


def is_formatted(format: str, text: str) -> bool:
    """True for any text if the server does not know the format."""
    check = _CHECKS.get(format.replace("-", ""))
    return check is None or check(text)


def duration_nanoseconds(text: str) -> int | None:
    """Go's `1h30m`, or else the sum of whatever in the text looks like `3 days`."""
    part = rf"([0-9]{{1,19}}(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_NANOSECONDS)})"
    if _is(rf"[-+]?(?:0|(?:{part})+)", text):
        parts = re.findall(rf"{part}(?![a-z])", text)
        total = sum(round(float(amount) * _NANOSECONDS[unit]) for amount, unit in parts)
        return -total if text[0] == "-" else total
    amounts = []
    for amount, word in re.findall(r"(?<![0-9])([0-9]+)[ \t\n\f\r]*([A-Za-zµ]+)", text):
        if len(amount) > 19:
            return None
        word = word.lower()
        unit = next((unit for start, unit in _UNIT_WORDS.items() if word.startswith(start)), word)
        if unit in _SHORT_UNITS:
            amounts.append(int(amount) * _SHORT_UNITS[unit])
    return sum(amounts) if amounts else None


def _is(pattern: str, text: str) -> bool:
    return bool(matches(f"^(?:{pattern})$", text))


def _like(pattern: str) -> Callable[[str], bool]:
    return lambda text: _is(pattern, text)


def _is_date(text: str) -> bool:
    from datetime import date

    if not _is(r"\d{4}-\d\d-\d\d", text):
        return False
    try:
        date(int(text[:4]) or 400, int(text[5:7]), int(text[8:]))  # Go has a year 0.
    except ValueError:
        return False
    return True


def _is_date_time(text: str) -> bool:
    day, time, *_ = *text.lower().split("t"), ""
    return _is_date(day) and _is(r"([01]\d|2[0-3])(:[0-5]\d){2}(.\d+)?(z|[-+]\d\d:\d\d)", time)


def _ip_bits(text: str, *, padded: bool) -> int | None:
    """The size of the address. `padded` allows leading zeros, as Go once did."""
    import ipaddress

    if padded:
        text = re.sub(r"(?<![0-9a-fA-F])0+(?=[0-9a-fA-F])", "", text)
    try:
        return None if "%" in text else ipaddress.ip_address(text).max_prefixlen
    except ValueError:
        return None


def _is_cidr(text: str) -> bool:
    address, _, length = text.partition("/")
    bits = _ip_bits(address, padded=True)
    return bits is not None and _is(r"0*\d{1,3}", length) and int(length[-3:]) <= bits


def _is_uri(text: str) -> bool:
    """What may follow GET in a request: an absolute URL, or an absolute path."""
    if not text or matches(r"[\x00-\x1f\x7f]", text):
        return False
    scheme = re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", text)
    rest = text[scheme.end() if scheme else 0 :].partition("?")[0]
    if not rest.startswith("/"):
        return bool(scheme) or text == "*"
    if matches(r"%(.?$|[^[:xdigit:]]|.[^[:xdigit:]])", rest):
        return False
    if not (scheme and rest.startswith("//")):
        return True
    user, _, host = rest[2:].partition("/")[0].rpartition("@")
    letter = r"""([-\w.~!$&'()*+,;=<>"\]]|[^\x00-\x7f]|%(25|[89a-fA-F].))"""
    host_and_port = rf"\[({letter}|:)*\](:\d*)?|{letter}*|({letter}|:)*:\d*"
    return _is(r"[-\w.:~!$&'()*+,;=%@]*", user) and _is(host_and_port, host)


def _is_hostname(text: str) -> bool:
    letter = r"a-zA-Z0-9\pS\pL"
    *labels, last = text.split(".")
    if len(text.encode(errors="replace")) > 255:
        return False
    if any(len(label.encode(errors="replace")) > 63 for label in (*labels, last)):
        return False
    if not labels:  # A name without a dot may have a dash only in second place.
        return _is(f"[{letter}]-?[{letter}]*", last)
    inner = f"[{letter}]([-{letter}]*[{letter}])?"
    return all(_is(inner, label) for label in labels) and _is(r"\pL{2,}", last)


def _isbn_digits(text: str) -> str:
    return re.sub(r"[- \t\n\f\r]", "", text)


def _is_isbn10(text: str) -> bool:
    digits = _isbn_digits(text)
    weighted = (place * "0123456789X".index(digit) for place, digit in enumerate(digits, 1))
    return _is(r"\d{9}[\dX]", digits) and sum(weighted) % 11 == 0


def _is_isbn13(text: str) -> bool:
    digits = _isbn_digits(text)
    weighted = (int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits))
    return _is(r"\d{13}", digits) and sum(weighted) % 10 == 0


def _is_credit_card(text: str) -> bool:
    digits = re.sub("[^0-9]", "", text)
    issuers = (
        r"4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}"
        r"|(2131|1800|35\d{3})\d{11}"
    )
    luhn = (sum(divmod(int(d) * (1 + place % 2), 10)) for place, d in enumerate(digits[::-1]))
    return _is(issuers, digits) and sum(luhn) % 10 == 0


def _uuid(version: str = _HEX, variant: str = _HEX) -> Callable[[str], bool]:
    groups = (f"{_HEX}{{8}}", f"{_HEX}{{4}}", f"{version}{_HEX}{{3}}", f"{variant}{_HEX}{{3}}")
    return _like("-?".join((*groups, f"{_HEX}{{12}}")))


def _mac() -> Callable[[str], bool]:
    pairs = [f"{_HEX}{{2}}({mark}{_HEX}{{2}}){{{more}}}" for mark in ":-" for more in (5, 7, 19)]
    quads = [rf"{_HEX}{{4}}(\.{_HEX}{{4}}){{{more}}}" for more in (2, 3, 9)]
    return _like("|".join(pairs + quads))


_ATOM = r"[^\x00-\x20\x7f()<>\[\]:;@\\,.\"]+"
_QUOTED = r'"([^"\\\r\n]|\\.)+"'
_MAILBOX = rf"({_ATOM}(\.{_ATOM})*|{_QUOTED})@[ \t]*({_ATOM}(\.{_ATOM})*|\[[\d.]+\])"
_COMMENT = r"(\([^()]*\)[ \t]*)*"
_NAMED_MAILBOX = rf"({_ATOM}|{_QUOTED}|[. \t])*{_COMMENT}<{_MAILBOX}>"
_CHANNEL = r"\s*(1?[1-9]?\d|10\d|2[0-4]\d|25[0-5])\s*"
_BASE64 = "[A-Za-z0-9+/]"

_CHECKS: dict[str, Callable[[str], bool]] = {
    "bsonobjectid": _like(f"{_HEX}{{24}}"),
    "byte": _like(f"({_BASE64}{{4}})*{_BASE64}{{2}}(==|{_BASE64}=|{_BASE64}{{2}})"),
    "cidr": _is_cidr,
    "creditcard": _is_credit_card,
    "date": _is_date,
    "datetime": _is_date_time,
    "duration": lambda text: duration_nanoseconds(text) is not None,
    "email": _like(rf"[ \t]*({_MAILBOX}|{_NAMED_MAILBOX})[ \t]*{_COMMENT}"),
    "hexcolor": _like(f"#?({_HEX}{{3}}){{1,2}}"),
    "hostname": _is_hostname,
    "ipv4": lambda text: "." in text and _ip_bits(text, padded=True) is not None,
    "ipv6": lambda text: _ip_bits(text, padded=False) == 128,
    "isbn": lambda text: _is_isbn10(text) or _is_isbn13(text),
    "isbn10": _is_isbn10,
    "isbn13": _is_isbn13,
    "mac": _mac(),
    "password": lambda text: True,
    "rgbcolor": _like(rf"rgb\({_CHANNEL},{_CHANNEL},{_CHANNEL}\)"),
    "ssn": _like(r"\d{3}[- ]\d{2}[- ]\d{4}"),
    "uri": _is_uri,
    "uuid": _uuid(),
    "uuid3": _uuid("3"),
    "uuid4": _uuid("4", "[89abAB]"),
    "uuid5": _uuid("5", "[89abAB]"),
}
