"""Keeping the values of Secrets out of the source excerpts that messages show."""

import re

_KIND = r"""(?i)\bkind["']?\s*:\s*["']?(\w+)"""
_DATA = r"""\b(?:data|stringData)["']?\s*:"""
# These describe Secrets, in schemas and examples, without holding one.
_DESCRIBING_KINDS = {"ClusterServiceVersion", "CustomResourceDefinition"}


def lines_near_secrets(text: str) -> list[range]:
    """The line numbers of each document that may hold a Secret's values.

    It goes by the text alone, since the file may be one that does not parse.
    """
    if "Secret" not in text and "stringData" not in text and "\ndata:" not in text:
        return []
    found, first = [], 1
    for document in re.split(r"\n(?=---)", text):
        end = first + document.count("\n") + 1
        kinds = re.finditer(_KIND, document)
        first_kind = next(kinds, None)
        if first_kind is None or first_kind[1] not in _DESCRIBING_KINDS:
            # A document that has lost its kind may be a Secret too.
            is_secret = first_kind is None or any(k[1] == "Secret" for k in (first_kind, *kinds))
            if is_secret and re.search(_DATA, document):
                found.append(range(first, end))
        first = end
    return found
