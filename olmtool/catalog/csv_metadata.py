"""The two forms in which an `olm.bundle` describes its CSV: whole manifests, or a summary."""

import base64
from typing import Any

from olmtool.bundle.csv import Csv
from olmtool.bundle.format import CSV_KIND
from olmtool.catalog.go_json import Layout, Leaf, laid_out, with_sorted_keys
from olmtool.catalog.renderable import require_types
from olmtool.catalog.shape import CSV_METADATA_PROPERTY, OBJECT_PROPERTY
from olmtool.catalog.write import CatalogObject
from olmtool.core.document import Node, SourceFile
from olmtool.core.errors import InputError

_DESCRIPTORS: Layout = [
    {"path": "", "displayName?": "", "description?": "", "x-descriptors?": [""], "value?": Leaf.ANY}
]
_DESCRIPTION: dict[str, Layout] = {
    "displayName?": "",
    "description?": "",
    "resources?": [{"name": "", "kind": "", "version": ""}],
    "statusDescriptors?": _DESCRIPTORS,
    "specDescriptors?": _DESCRIPTORS,
    "actionDescriptors?": _DESCRIPTORS,
}
_CRDS: Layout = [{"name": "", "version": "", "kind": "", **_DESCRIPTION}]
_API_SERVICES: Layout = [
    {
        "name": "",
        "group": "",
        "version": "",
        "kind": "",
        "deploymentName?": "",
        "containerPort?": 0,
        **_DESCRIPTION,
    }
]
_LINK: Layout = {"name?": "", "url?": ""}
_METADATA: Layout = {
    "annotations?": Leaf.MAP,
    "apiServiceDefinitions": {"owned?": _API_SERVICES, "required?": _API_SERVICES},
    "crdDescriptions": {"owned?": _CRDS, "required?": _CRDS},
    "description?": "",
    "displayName?": "",
    "installModes?": [{"type": "", "supported": False}],
    "keywords?": [""],
    "labels?": Leaf.MAP,
    "links?": [_LINK],
    "maintainers?": [{"name?": "", "email?": ""}],
    "maturity?": "",
    "minKubeVersion?": "",
    "nativeAPIs?": [{"group": "", "version": "", "kind": ""}],
    "provider": _LINK,
}


def csv_metadata_property(csv: Csv) -> dict[str, Any]:
    fields = {
        **csv.spec.mapping,
        "annotations": csv.annotations.value,
        "labels": require_types(csv.decoded)["metadata"]["labels"].value,
        "crdDescriptions": csv.spec["customresourcedefinitions"].value,
    }
    return {"type": CSV_METADATA_PROPERTY, "value": laid_out(with_sorted_keys(fields), _METADATA)}


def with_csv_metadata(rendered: CatalogObject) -> CatalogObject:
    """The bundle with a summary in place of its manifests.

    One without an image comes back unchanged, since OLM installs it from those manifests.
    """
    if not rendered.get("image") or property_values(rendered, CSV_METADATA_PROPERTY):
        return rendered
    if (csv := embedded_csv(rendered)) is None:
        return rendered
    kept = [item for item in rendered["properties"] if item.get("type") != OBJECT_PROPERTY]
    return {**rendered, "properties": [*kept, csv_metadata_property(csv)]}


def property_values(rendered: CatalogObject, kind: str) -> list[Node]:
    root = Node(rendered, SourceFile(str(rendered.get("name")), b""), -1)
    return [item["value"] for item in root["properties"] if item["type"].text == kind]


def embedded_csv(rendered: CatalogObject) -> Csv | None:
    """The CSV among the bundle's `olm.bundle.object` properties."""
    for value in property_values(rendered, OBJECT_PROPERTY):
        try:
            file = SourceFile(
                f"<a manifest of {value.file.path}>", base64.b64decode(value["data"].text)
            )
        except ValueError:
            raise InputError(
                f"an {OBJECT_PROPERTY} of {rendered.get('name')} is not base64",
                "render the bundle again",
            ) from None
        if file.mentions(CSV_KIND) and file.kind == CSV_KIND:
            return Csv.decode(file.root)
    return None


def csv_icon(csv: Csv) -> dict[str, Any] | None:
    """The first icon, even an empty one, as an `olm.package` holds it."""
    icon = csv.spec["icon"][0]
    data = "".join(icon["base64data"].text.split()) if icon["base64data"].present else None
    return {"base64data": data, "mediatype": icon["mediatype"].text} if icon.present else None
