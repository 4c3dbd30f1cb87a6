"""A hub's own list of categories, from the file that operator-sdk also reads."""

import os

from olmtool.core.errors import InputError
from olmtool.core.tree import read_file

CATEGORIES_VARIABLE = "OPERATOR_BUNDLE_CATEGORIES"
_ADVICE = f'set {CATEGORIES_VARIABLE} to a file such as {{"categories": ["Storage"]}}, or unset it'


def load_categories() -> tuple[str, ...] | None:
    """The value for `Platform.categories`; None unless the variable names a file."""
    path = os.environ.get(CATEGORIES_VARIABLE)
    if not path:
        return None
    file = read_file(path)
    if error := file.error:
        raise InputError(error.message, _ADVICE, error.location)
    listed = file.root["categories"]
    if not isinstance(listed.value, list):
        raise listed.error("the file has no list under `categories`", _ADVICE)
    for item in listed:
        if not isinstance(item.value, str):
            raise item.error(f"`{item.dotted_path}` is not a string", _ADVICE)
    return tuple(listed.texts)
