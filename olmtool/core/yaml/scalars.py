"""What an unquoted scalar means to Kubernetes.

Kubernetes reads YAML 1.1 with go-yaml v2 and then turns it into JSON. PyYAML's own
resolvers differ on `y`, `n`, `1e3`, `0o17`, `1:20`, `=` and timestamps, so they are not used.
"""

import json
import math
import re

Scalar = str | int | float | bool | None


def _spellings(*words: str) -> list[str]:
    return [form for word in words for form in (word, word.capitalize(), word.upper())]


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y", "yes", "on", "true"), True),
    **dict.fromkeys(_spellings("n", "no", "off", "false"), False),
    **dict.fromkeys(_spellings("", "~", "null"), None),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{f"{sign}.{word}": math.inf for sign in ("", "+") for word in _spellings("inf")},
    **{f"-.{word}": -math.inf for word in _spellings("inf")},
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|0|[1-9][0-9]{0,19})")
_OLD_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def resolve_plain(text: str) -> Scalar:
    """The value of a scalar written without quotes."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    digits = text if text[0] == "." else text.replace("_", "")
    base = 0 if _INTEGER.fullmatch(digits) else 8 if _OLD_OCTAL.fullmatch(digits) else None
    if base is not None and -(2**63) <= (integer := int(digits, base)) < 2**64:
        return integer
    # A commit hash such as 12e45678 overflows a float, and so stays text.
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return json_number(digits)
    return text


def json_number(text: str) -> int | float:
    """A decimal number as it comes out of Go's JSON encoder, which writes 1.0 as 1."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 1e21 else number


def scalar_text(value: Scalar) -> str:
    """A scalar as the string that it turns into when it is used as a key."""
    return value if isinstance(value, str) else json.dumps(value)
