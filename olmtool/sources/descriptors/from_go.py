"""The entries of `owned`, rebuilt from the Go types of a project's resources."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from olmtool.bundle.assemble.base import display_name
from olmtool.bundle.recipe import Notice
from olmtool.core.errors import InputError
from olmtool.core.limits import MAX_GO_FIELDS, MAX_NESTING
from olmtool.core.tree import display_path
from olmtool.sources.descriptors.go_module import Found, GoModule, MissingTypeError
from olmtool.sources.descriptors.go_syntax import Field, GoType, nested_too_deep
from olmtool.sources.descriptors.markers import Marker, setting
from olmtool.sources.descriptors.owned import SECTIONS, Entry, Refreshed, items, position
from olmtool.sources.project import Project, Resource

_IRREGULAR = {"child": "children", "person": "people", "index": "indices", "data": "data"}


def refresh_from_go(owned: Sequence[Entry], project: Project, apis_dir: Path) -> Refreshed:
    module = GoModule(apis_dir, project.import_path)
    entries, notices = list(owned), []
    orders: dict[int, float] = {}
    for resource in project.resources:
        index = position(entries, resource.group, resource.version, resource.kind)
        old = entries[index] if index < len(entries) else {}
        name = f"{resource.kind} {resource.version}"
        try:
            if not (found := module.find_kind(resource)):
                if resource.has_api:
                    raise MissingTypeError(
                        f"the Go type was not found under {display_path(apis_dir)}",
                        f"pass --apis-dir, or mark its package with // +groupName={resource.group}",
                        resource.location,
                    )
                continue
            new = _entry(module, resource, found, old)
        except MissingTypeError as error:
            message = f"the base's entry for {name} was not refreshed: {error.message}"
            notices.append(Notice(message, error.help, error.location))
            continue
        entries[index : index + 1] = [new]
        orders[index] = _order(found.declaration.markers)
        notices += _removals(name, old, new)
    if len(entries) > len(owned) or any(map(math.isfinite, orders.values())):
        # As in operator-sdk, an entry without a Go type has its position for an order.
        ranked = sorted(enumerate(entries), key=lambda x: (orders.get(x[0], x[0]), _rank(x[1])))
        entries = [entry for _, entry in ranked]
    return Refreshed(entries, notices)


def _entry(module: GoModule, resource: Resource, found: Found, old: Entry) -> Entry:
    declared = found.declaration
    plural = setting(declared.comments, r"kubebuilder:resource:(?:.*,\s*)?path")
    guessed = old.get("name") or f"{_plural(resource.kind.lower())}.{resource.group}"
    names = [marker.display_name for marker in declared.markers if marker.display_name]
    resources = [
        {"kind": kind, "name": "".join(name), "version": version}
        for marker in declared.markers
        for kind, version, *name in marker.resources
    ]
    fresh: Entry = {
        "description": _same_words(old.get("description"), declared.doc),
        "displayName": names[-1] if names else display_name(resource.kind),
        "kind": resource.kind,
        "name": f"{plural}.{resource.group}" if plural else guessed,
        "resources": sorted(resources, key=_rank),
    }
    fields = _fields_below(module, found)
    for section, key in SECTIONS.items():
        fresh[key] = _descriptors(fields, section, items(old, key))
    fresh["version"] = resource.version
    return {key: value for key, value in (old | fresh).items() if value or key not in fresh}


def _fields_below(module: GoModule, found: Found) -> list[tuple[str, Field]]:
    root = found.declaration.type
    fields = list(islice(_walk(module, root, found, "", (root,)), MAX_GO_FIELDS + 1))
    if len(fields) > MAX_GO_FIELDS:
        message = f"this type has more than {MAX_GO_FIELDS:,} fields below it"
        raise InputError(message, "take the descriptors from CRDs, with --from-crds", root.location)
    return [(path, field) for path, field in fields if field.json_name]


def _walk(
    module: GoModule, written: GoType, scope: Found, path: str, above: tuple[GoType, ...]
) -> Iterator[tuple[str, Field]]:
    """Every field below a type, with its path. A type is not entered again inside itself."""
    if len(above) > MAX_NESTING:
        raise nested_too_deep(written.location)
    path += "[0]" * written.lists
    named = module.resolve(written, scope)
    if named and not any(named.declaration.type is outer for outer in above):
        inner = named.declaration.type
        yield from _walk(module, inner, named, path, (*above, inner))
    for field in written.fields:
        below = ".".join(filter(None, (path, field.json_name)))
        yield below, field
        yield from _walk(module, field.type, scope, below, above)


def _descriptors(fields: list[tuple[str, Field]], section: str, old: list[Entry]) -> list[Entry]:
    descriptions = {str(item.get("path")): item.get("description") for item in old}
    ranked = []
    for full_path, field in fields:
        top, _, path = full_path.partition(".")
        markers = [marker for marker in field.markers if marker.section == section]
        if top != section or not path or not markers:
            continue
        names = (marker.display_name for marker in markers if marker.display_name)
        descriptor = {
            "description": _same_words(descriptions.get(path), field.doc),
            "displayName": next(names, display_name(field.name)),
            "path": path,
            "x-descriptors": [urn for marker in markers for urn in marker.x_descriptors],
        }
        ranked.append(((_order(markers), path), {k: v for k, v in descriptor.items() if v}))
    return [descriptor for _, descriptor in sorted(ranked, key=lambda pair: pair[0])]


def _same_words(old: object, new: str) -> str:
    """Releases of operator-sdk break a comment's lines differently, which is no change."""
    return old if isinstance(old, str) and old.split() == new.split() else new


def _order(markers: list[Marker]) -> float:
    return next((m.order for m in reversed(markers) if m.order is not None), math.inf)


def _rank(entry: Entry) -> tuple[Any, ...]:
    """By name and kind, then with the most mature version first."""
    version = str(entry.get("version"))
    maturity = [1, 0, 0]
    if parts := re.fullmatch(r"v(\d+)(?:(alpha|beta)(\d+))?", version):
        stage = ("alpha", "beta", None).index(parts[2])
        maturity = [-stage, -int(parts[1]), -int(parts[3] or 0)]
    return str(entry.get("name")), str(entry.get("kind")), maturity, version


def _plural(word: str) -> str:
    for singular, plural in _IRREGULAR.items():
        if word.endswith(singular):
            return word.removesuffix(singular) + plural
    if re.search(r"[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    if re.search(r"(ss|us|as|x|z|ch|sh)$", word):
        return f"{word}es"
    return word if word.endswith("s") else f"{word}s"


def _removals(name: str, old: Entry, new: Entry) -> Iterator[Notice]:
    for key in (*SECTIONS.values(), "resources"):
        label = "kind" if key == "resources" else "path"
        kept = [item[label] for item in items(new, key)]
        if gone := [str(i.get(label)) for i in items(old, key) if i.get(label) not in kept]:
            yield Notice(
                f"removed from the {key} of {name}, for want of a marker: {', '.join(gone)}",
                "to keep one, add a +operator-sdk:csv:customresourcedefinitions marker",
            )
