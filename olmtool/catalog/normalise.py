"""An object that is already in a catalog, as `opm render` prints it again."""

import base64

from olmtool.bundle.recipe import Notice
from olmtool.catalog.go_json import laid_out, with_sorted_keys
from olmtool.catalog.render import with_parts_in_order
from olmtool.catalog.renderable import Warn, require_distinct_keys, require_types
from olmtool.catalog.shape import BUNDLE_SCHEMA, PACKAGE_SCHEMA, decode_object
from olmtool.catalog.write import LAYOUTS, CatalogObject
from olmtool.core.document import Node
from olmtool.core.errors import closest
from olmtool.core.shape import Problem, Struct


def normalised(document: Node, warn: Warn, *, keep_key_order: bool = False) -> CatalogObject:
    """Known schemas lose their unknown fields, each with a warning. Others stay whole.

    opm sorts the keys inside properties when it reads a catalog, but not when it renders an image.
    """
    require_distinct_keys(document)
    decoded = decode_object(document)
    schema = decoded.node["schema"].text
    if not schema:
        raise document.error(
            "this is no catalog object: it has no `schema`",
            "set `schema`; or list the file in .indexignore, if it is no part of the catalog",
        )
    node = require_types(decoded)
    result: CatalogObject = document.value if keep_key_order else with_sorted_keys(document.value)
    if schema not in LAYOUTS:
        return result
    for _, field, shape in decoded.having(Problem.UNKNOWN_KEY):
        key = str(field.path[-1])
        meant = closest(key, shape.fields if isinstance(shape, Struct) else ())
        advice = f"rename it to `{meant}`" if meant else "remove it, since OLM does not read it"
        warn(Notice(f"left out: `{key}` is no field here in {schema}", advice, field.key.location))
    result = laid_out(result, LAYOUTS[schema])
    if schema == PACKAGE_SCHEMA and (icon := node["icon"]["base64data"]):
        result["icon"]["base64data"] = _canonical_base64(icon)
    return with_parts_in_order(result) if schema == BUNDLE_SCHEMA else result


def _canonical_base64(node: Node) -> str:
    try:
        data = base64.b64decode(node.text.replace("\r", "").replace("\n", ""), validate=True)
    except ValueError:
        raise node.error("the icon is not base64", "encode it again, or remove `icon`") from None
    return base64.b64encode(data).decode()
