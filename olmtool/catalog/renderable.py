"""What stops a bundle from being rendered: whatever opm refuses, or would leave out unasked."""

import json
from collections.abc import Iterator

from olmtool.bundle import format
from olmtool.bundle.csv import Csv
from olmtool.bundle.model import Bundle
from olmtool.bundle.properties import PROPERTIES_ANNOTATION
from olmtool.core.document import Node
from olmtool.core.errors import InputError
from olmtool.core.location import Location
from olmtool.core.shape import ANY, STRING, Decoded, ListOf, Problem, Struct, decode, strings
from olmtool.crd.model import CRD_V1, CRD_V1BETA1

_TYPED_VALUES = ListOf(Struct({"type": STRING, "value": ANY}))
_VALUE_SHAPES = {
    "olm.gvk": Struct(strings("group kind version")),
    "olm.package": Struct(strings("packageName version")),
}


def require_renderable(bundle: Bundle) -> Csv:
    """The bundle's CSV. Raises the first problem."""
    for file in (*bundle.manifest_files, *bundle.metadata_files):
        file.require_documents()
    csv = bundle.csv
    if csv is None:
        raise InputError(
            f"{bundle.path} has no {format.CSV_KIND}",
            f"put the CSV in {format.MANIFESTS_DIR}/, in a file of its own",
            Location(bundle.manifests_tree.path),
        )
    for problems in (_left_out(bundle), _identity(bundle, csv), _apis(bundle, csv)):
        for problem in problems:
            raise problem
    for listed in (bundle.dependencies, bundle.properties, _annotated_properties(csv)):
        _require_typed_values(listed)
    return csv


def require_types(decoded: Decoded) -> Node:
    """The decoded node. opm decodes from JSON, so nothing turns a number into a string."""
    for departure in decoded.having(Problem.WRONG_TYPE, Problem.NON_STRING):
        fault = departure.type_fault()
        raise departure.node.error(fault.message, fault.help)
    return decoded.node


def require_distinct_keys(node: Node) -> None:
    """Keys match in any case, so of `stable` and `Stable` one would be lost."""
    spellings: dict[str, str] = {}
    for key, value in node.entries():
        if (first := spellings.setdefault(key.lower(), key)) != key:
            raise value.key.error(f"`{key}` and `{first}` are the same key", "keep one of them")


def _left_out(bundle: Bundle) -> Iterator[InputError]:
    for file in bundle.manifest_files:
        if len(file.documents) > 1:
            yield file.documents[1].error(
                "only the first document of a manifest is read, so this one would be lost",
                "move it to a file of its own",
            )
        if file.documents and not file.root["kind"].text:
            yield file.root.error(
                f"{file.name} is no Kubernetes object: it has no `kind`",
                f"add `kind`, or move the file out of {format.MANIFESTS_DIR}/",
            )
    for extra in bundle.objects_of_kind(format.CSV_KIND)[1:]:
        yield extra["kind"].error("the bundle has a second CSV", "remove one of the two")


def _identity(bundle: Bundle, csv: Csv) -> Iterator[InputError]:
    require_types(csv.decoded)
    if not bundle.package:
        yield bundle.annotations.error(
            "the bundle's annotations name no package",
            f"set {format.PACKAGE_KEY} in {format.METADATA_DIR}/{format.ANNOTATIONS_FILE}",
        )
    if not csv.name:
        yield csv.node["metadata"].error("the CSV has no name", "set `metadata.name`")
    if not csv.spec["version"]:
        yield csv.spec["version"].error("the CSV has no version", "set `spec.version`")


def _apis(bundle: Bundle, csv: Csv) -> Iterator[InputError]:
    for crd in bundle.crds:
        if (api := crd.node["apiVersion"]).text not in (CRD_V1, CRD_V1BETA1):
            yield api.error(f"`{api.text}` is no API version of a CRD", f"write {CRD_V1}")
        require_types(crd.decoded)
    for entry in (*csv.owned_crds, *csv.required_crds):
        if "." not in entry.name:
            advice = "write it as <plural>.<group>"
            yield entry.node["name"].error(f"`{entry.name}` is no name of a CRD", advice)
    shipped = {
        (f"{crd.plural}.{crd.group}", version, crd.kind)
        for crd in bundle.crds
        for version in (crd.spec["version"].text, *(version.name for version in crd.versions))
    }
    for name, gvk, node in csv.owned_crds:
        if (name, gvk.version, gvk.kind) not in shipped:
            yield node["name"].error(
                f"the CSV owns {name} as {gvk}, but the bundle has no such CRD",
                f"add the CRD to {format.MANIFESTS_DIR}/, or correct this name, kind or version",
            )


def _annotated_properties(csv: Csv) -> Node:
    annotation = csv.annotations[PROPERTIES_ANNOTATION]
    try:
        value = json.loads(annotation.text.strip() or "[]")
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # it must be writable too
    except (ValueError, RecursionError) as error:
        raise annotation.error(
            f"{PROPERTIES_ANNOTATION} is not valid JSON, so its properties would be lost: {error}",
            'write a list such as \'[{"type": "olm.maxOpenShiftVersion", "value": "4.18"}]\'',
        ) from None
    return annotation.with_value(value)


def _require_typed_values(listed: Node) -> None:
    for item in require_types(decode(listed, _TYPED_VALUES)):
        if not item["type"] or not item["value"].present:
            raise item.error("this item lacks its `type` or its `value`", "set both, or remove it")
        require_types(decode(item["value"], _VALUE_SHAPES.get(item["type"].text, ANY)))
