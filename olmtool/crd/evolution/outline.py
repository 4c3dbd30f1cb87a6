"""Changes to a CRD outside its schemas: scope, names, versions and subresources."""

from collections.abc import Iterator

from olmtool.core.document import Node
from olmtool.core.findings import REFUSED, Severity
from olmtool.crd.evolution.model import CrdChange, CrdPair, listed, storage_of
from olmtool.crd.model import Crd, CrdVersion

_SUBRESOURCE = "crd/subresource-changed"
_SCALE_PATHS = ("specReplicasPath", "statusReplicasPath", "labelSelectorPath")


def outline_changes(pair: CrdPair) -> Iterator[CrdChange]:
    yield from _immutable_changes(pair.old, pair.new)
    yield from _name_changes(pair.old, pair.new)
    yield from _version_changes(pair.old, pair.new)
    alike: dict[str, list[tuple[str, CrdChange]]] = {}
    for before, after in pair.common_versions():
        if before.served and after.served:
            for change in (*_subresource_changes(before, after), *_lost_selectors(pair, after)):
                alike.setdefault(change.message, []).append((after.name, change))
    for message, found in alike.items():
        versions = listed(version for version, _ in found)
        yield found[0][1]._replace(message=f"{pair.new.name} {versions}: {message}")


def _immutable_changes(old: Crd, new: Crd) -> Iterator[CrdChange]:
    for word, before, after, node in (
        ("scope", old.scope, new.scope, new.spec["scope"]),
        ("kind", old.kind, new.kind, new.spec["names"]["kind"]),
    ):
        if before and after and before != after:
            yield CrdChange(
                f"crd/{word}-changed",
                Severity.ERROR,
                f"the {word} of {new.name} changes from {before} to {after}, "
                "which the API server refuses",
                node.path,
                f"keep `{word}: {before}`, and ship a CRD of another name for the new {word}",
                REFUSED,
            )


def _name_changes(old: Crd, new: Crd) -> Iterator[CrdChange]:
    before, after = old.spec["names"], new.spec["names"]

    def change(key: str, what: str, advice: str) -> CrdChange:
        message = f"{new.name}: {what}"
        return CrdChange("crd/names-changed", Severity.INFO, message, after[key].path, advice)

    if old.kind == new.kind:  # otherwise these follow the kind, which is reported
        for key, default in (("singular", new.kind.lower()), ("listKind", f"{new.kind}List")):
            was, now = before[key].text or default, after[key].text or default
            if was != now:
                yield change(key, f"`{key}` changes from {was} to {now}", f"keep `{key}: {was}`")
    for key, noun in (("shortNames", "short name"), ("categories", "category")):
        for name in before[key].texts:
            if name not in after[key].texts:
                advice = f"keep it in `{key}` for scripts that run `kubectl get {name}`"
                yield change(key, f"the {noun} `{name}` is removed", advice)


def _version_changes(old: Crd, new: Crd) -> Iterator[CrdChange]:
    for before in old.versions:
        after = new.version(before.name)
        if before.served and not (after and after.served):
            warned = before.node["deprecated"].value is True
            yield CrdChange(
                "crd/served-version-removed",
                Severity.WARNING if warned else Severity.ERROR,
                f"{new.name} {'stops serving' if after else 'drops'} the "
                f"{'deprecated ' if warned else ''}version {before.name}, so its clients get 404",
                (after.node["served"] if after else new.spec["versions"]).path,
                f"say in the release notes that manifests must move off {before.name} first"
                if warned
                else f"serve {before.name} with `deprecated: true` for at least one release",
            )
    was, now = storage_of(old), storage_of(new)
    if was and now and was.name != now.name:
        yield CrdChange(
            "crd/storage-version-changed",
            Severity.INFO,
            f"the storage version of {new.name} changes from {was.name} to {now.name}",
            now.node["storage"].path,
            f"keep {was.name} in `spec.versions` until a release has rewritten every resource "
            "and trimmed `status.storedVersions`",
        )


def _subresource_changes(old: CrdVersion, new: CrdVersion) -> Iterator[CrdChange]:
    def change(at: Node, what: str, advice: str, level: Severity = Severity.WARNING) -> CrdChange:
        return CrdChange(_SUBRESOURCE, level, what, at.path, advice)

    before, after = old.subresources["status"], new.subresources["status"]
    if before.present and not after.present:
        what = "the status subresource is removed, so writes to `/status` get 404"
        yield change(after, what, "keep `subresources: {status: {}}`", Severity.ERROR)
    elif after.present and not before.present:
        what = "the status subresource is added, so a `status` sent with the resource is ignored"
        yield change(after, what, "make sure that every writer of the status uses `/status`")
    before, after = old.subresources["scale"], new.subresources["scale"]
    if before.present and not after.present:
        what = "the scale subresource is removed, so `kubectl scale` and autoscalers get 404"
        yield change(after, what, "keep `subresources.scale`")
    elif before.present:
        for key in _SCALE_PATHS:
            was, now = before[key].text, after[key].text
            if was and was != now:
                what = f"the scale subresource's `{key}` changes from {was} to {now or 'none'}"
                yield change(after[key], what, f"keep `{key}: {was}`")


def _lost_selectors(pair: CrdPair, version: CrdVersion) -> Iterator[CrdChange]:
    kept = _selectable_fields(pair.new, version.name)
    for path in _selectable_fields(pair.old, version.name):
        if path not in kept:
            yield CrdChange(
                _SUBRESOURCE,
                Severity.WARNING,
                f"`{path}` is no longer selectable, so field selectors that use it fail",
                version.node["selectableFields"].path,
                "keep it in `selectableFields`",
            )


def _selectable_fields(crd: Crd, name: str) -> list[str]:
    version = crd.version(name)
    own = version and version.node["selectableFields"]
    fields = own or (crd.spec["selectableFields"] if crd.is_v1beta1 else ())
    return [field["jsonPath"].text for field in fields]
