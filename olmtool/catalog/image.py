"""A file-based catalog as a container image, and back."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from olmtool.bundle.write.stamps import fixed_time
from olmtool.catalog.load import catalog_paths
from olmtool.core.errors import InputError
from olmtool.core.tree import Tree
from olmtool.oci import layers
from olmtool.oci.content import ImageError, ImagePlatform
from olmtool.oci.image import Artifact, Image
from olmtool.oci.media_types import DOCKER, Family, family_of
from olmtool.oci.unpack import path_parts, read_files

CONFIGS_LABEL = "operators.operatorframework.io.index.configs.v1"
_CONFIGS = "configs"
_HIDE_OLD_CATALOG = {f"{_CONFIGS}/{layers.OPAQUE}": b"", f"tmp/{layers.WHITEOUT}cache": b""}


def catalog_image(
    catalog_tree: Tree,
    base: Artifact | None,
    *,
    labels: Mapping[str, str] = {},
    platforms: Sequence[ImagePlatform] = (),
    family: Family | None = None,
) -> Artifact:
    """Without a base, on scratch. By default, with the base's platforms and media types."""
    labels = layers.with_extra_labels({CONFIGS_LABEL: f"/{_CONFIGS}"}, labels, "a catalog image")
    found = layers.layer_files(catalog_tree, catalog_paths(catalog_tree))
    if not found:
        message = f"{catalog_tree.path} holds no catalog files"
        raise InputError(message, "give the directory of a catalog, and check its .indexignore")
    files = {f"{_CONFIGS}/{path}": content for path, content in found.items()}
    created = fixed_time() or layers.EPOCH
    if base is None:
        layer = layers.build_layer(files, created)
        images = [
            layers.image_of(layer, {"Labels": labels}, platform, family or DOCKER)
            for platform in sorted(set(platforms)) or [layers.DEFAULT_PLATFORM]
        ]
    else:
        layer = layers.build_layer(files | _HIDE_OLD_CATALOG, created)
        family = family or family_of(base.descriptor.media_type)
        images = [
            layers.image_of(layer, _serving(image, labels), platform, family, image)
            for platform, image in _choose_bases(base, platforms).items()
        ]
    return layers.artifact_of(images)


def catalog_files(image: Image) -> dict[str, bytes] | None:
    """By path within the catalog. None if the image is not labelled as a file-based catalog."""
    if (folder := image.labels.get(CONFIGS_LABEL)) is None:
        return None
    if not (folder and (files := read_files(image, [folder]))):
        message = f"the image is labelled as a catalog, but has no files in {folder!r}"
        raise ImageError(message, f"build it again with the catalog where {CONFIGS_LABEL} says")
    prefix = "".join(f"{part}/" for part in path_parts(folder))
    return {path.removeprefix(prefix): content for path, content in files.items()}


def _serving(base: Image, labels: Mapping[str, str]) -> dict[str, Any]:
    """No argument is inherited: opm exits if one names a cache that does not match."""
    program = base.settings["config"]["Entrypoint"][0].text
    return {
        "Entrypoint": [program if posixpath.basename(program) == "opm" else "/bin/opm"],
        "Cmd": ["serve", f"/{_CONFIGS}"],
        "Labels": {**base.labels, **labels},
    }


def _choose_bases(base: Artifact, wanted: Sequence[ImagePlatform]) -> dict[ImagePlatform, Image]:
    offered: dict[ImagePlatform, Image] = {}
    for platform, image in _images(base):
        if platform.os == "linux":
            offered.setdefault(platform, image)
    if not offered:
        raise ImageError("the base has no image for Linux", "choose another base")
    chosen = {_match(platform, list(offered)) for platform in wanted} or set(offered)
    return {platform: offered[platform] for platform in sorted(chosen)}


def _match(wanted: ImagePlatform, offered: Sequence[ImagePlatform]) -> ImagePlatform:
    if wanted in offered:
        return wanted
    for platform in offered:
        variant = platform.variant or ("v8" if platform.architecture == "arm64" else "")
        if platform[:2] == wanted[:2] and wanted.variant in ("", variant):
            return platform
    listed = ", ".join(map(str, offered))
    raise ImageError(f"the base has no image for {wanted}", f"choose from {listed}")


def _images(
    artifact: Artifact, listed: ImagePlatform | None = None
) -> Iterator[tuple[ImagePlatform, Image]]:
    """An index may know a variant that the image's config leaves out."""
    if isinstance(artifact, Image):
        yield listed or artifact.platform, artifact
    else:
        for entry in artifact.runnable:
            yield from _images(artifact.child(entry), entry.platform)
