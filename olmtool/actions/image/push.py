"""Put an image in a registry, without changing a bundle that is published."""

from collections.abc import Sequence
from typing import NamedTuple

from olmtool.bundle.format import PACKAGE_KEY
from olmtool.catalog.image import CONFIGS_LABEL
from olmtool.core.errors import OlmtoolError
from olmtool.core.image_reference import ImageReference
from olmtool.oci.content import ImageError
from olmtool.oci.image import Artifact, one_image
from olmtool.oci.registry import Registry


class TagTakenError(OlmtoolError):
    """A tag holds other content. Nothing was uploaded."""


class Pushed(NamedTuple):
    digest: str
    changed: tuple[ImageReference, ...]
    """The names that did not have this content already."""


def push_bundle(
    artifact: Artifact, names: Sequence[ImageReference], registry: Registry, *, force: bool = False
) -> Pushed:
    """`names` are tags of one repository."""
    stale = _stale(artifact, names, registry)
    if not force:
        advice = (
            "clusters and catalogs may rely on it: release a new version under a new tag, "
            "or pass --force if it was never published"
        )
        _refuse({name: held for name, held in stale.items() if held}, "other content", advice)
    return _push(artifact, list(stale), registry)


def push_catalog(
    artifact: Artifact, names: Sequence[ImageReference], registry: Registry, *, force: bool = False
) -> Pushed:
    """A catalog's tags are meant to move, but not onto a tag that a bundle has."""
    stale = _stale(artifact, names, registry)
    if not force:
        bundles = {
            name: held
            for name, held in stale.items()
            if held and _is_bundle(name._replace(tag="", digest=held), registry)
        }
        advice = "give the catalog a repository or tag of its own, or pass --force"
        _refuse(bundles, "a bundle", advice)
    return _push(artifact, list(stale), registry)


def _stale(
    artifact: Artifact, names: Sequence[ImageReference], registry: Registry
) -> dict[ImageReference, str | None]:
    """What each name holds now, if that is not the artifact."""
    held = {name: registry.digest(name) for name in names}
    return {name: digest for name, digest in held.items() if digest != artifact.descriptor.digest}


def _is_bundle(reference: ImageReference, registry: Registry) -> bool:
    try:
        labels = one_image(registry.pull(reference), str(reference)).labels
    except ImageError:  # a damaged catalog is mended by pushing over it
        return False
    return PACKAGE_KEY in labels and CONFIGS_LABEL not in labels


def _refuse(taken: dict[ImageReference, str], what: str, advice: str) -> None:
    if taken:
        listed = "; ".join(f"{name} already holds {what} ({held})" for name, held in taken.items())
        raise TagTakenError(f"{listed}, so nothing was pushed", advice)


def _push(artifact: Artifact, names: Sequence[ImageReference], registry: Registry) -> Pushed:
    if names:
        registry.push(artifact, names[0], [name.tag for name in names[1:]])
    return Pushed(artifact.descriptor.digest, tuple(names))
