import pytest

from olmtool.catalog.image import CONFIGS_LABEL, catalog_files, catalog_image
from olmtool.core.errors import InputError, UsageError
from olmtool.core.tree import MemoryTree
from olmtool.oci.content import Blob, ImageError, ImagePlatform
from olmtool.oci.image import Index, images_in
from olmtool.oci.media_types import DOCKER, OCI
from olmtool.oci.unpack import read_files
from tests.support.layers import image_with, members, unreadable, with_layers

FILES = {"kettle/catalog.json": b'{"schema": "olm.package", "name": "kettle"}'}
TREE = MemoryTree({**FILES, "README.md": b"Tea", ".indexignore": b"*.md"}, "catalog")


def base(**settings):
    run = {
        "Entrypoint": ["/usr/bin/opm"],
        "Cmd": ["serve", "/old", "--cache-dir=/tmp/cache"],
        "User": "1001",
        "Labels": {"vendor": "tea", CONFIGS_LABEL: "/old"},
    }
    layer = {"configs/old.json": b"{}", "tmp/cache/digest": b"1", "tmp/other": b""}
    return image_with(layer, run=run, **settings)


def test_on_scratch():
    image = catalog_image(TREE, None)
    assert image.settings["config"].mapping == {"Labels": {CONFIGS_LABEL: "/configs"}}
    assert list(members(image.layers[0])) == ["configs", "configs/kettle", f"configs/{min(FILES)}"]
    assert catalog_files(image) == FILES


def test_on_a_catalog_the_old_content_and_cache_are_hidden():
    image = catalog_image(TREE, base())
    assert image.settings["config"].mapping == {
        "Entrypoint": ["/usr/bin/opm"],
        "Cmd": ["serve", "/configs"],
        "User": "1001",
        "Labels": {"vendor": "tea", CONFIGS_LABEL: "/configs"},
    }
    assert set(read_files(image, ["configs", "tmp"])) == {f"configs/{min(FILES)}", "tmp/other"}
    assert members(image.layers[-1])["tmp"].mode == 0o1777


def test_base_layers_are_read_neither_to_build_nor_to_unpack():
    lazy = unreadable(base().layers[0])._replace(origin="somewhere")
    image = catalog_image(TREE, with_layers(base(), [lazy]), family=DOCKER)
    assert catalog_files(image) == FILES
    assert image.layers[0].origin == "somewhere"
    assert b"vnd.oci" not in image.manifest


def test_each_runnable_platform_of_the_base():
    attestation = base(os="unknown", architecture="unknown")
    index = Index.of([base(), base(architecture="arm64"), attestation])
    built = catalog_image(TREE, index)
    assert built.descriptor.media_type == OCI.index_type
    assert [str(image.platform) for image in images_in(built)] == ["linux/amd64", "linux/arm64"]
    one = catalog_image(TREE, index, platforms=[ImagePlatform("linux", "arm64", "v8")])
    assert str(one.platform) == "linux/arm64"
    with pytest.raises(ImageError, match="no image for linux/s390x"):
        catalog_image(TREE, index, platforms=[ImagePlatform("linux", "s390x")])


def test_refusals():
    zstd = with_layers(base(), [Blob.of(OCI.layer_type.replace("gzip", "zstd"), b"")])
    with pytest.raises(ImageError, match="docker media types"):
        catalog_image(TREE, zstd, family=DOCKER)
    with pytest.raises(UsageError, match="/elsewhere"):
        catalog_image(TREE, None, labels={CONFIGS_LABEL: "/elsewhere"})
    with pytest.raises(InputError, match="no catalog files"):
        catalog_image(MemoryTree({}, "catalog"), None)


def test_the_label_says_where_the_catalog_is():
    layer = {"data/fbc/a.json": b"{}"}
    assert catalog_files(image_with(layer)) is None
    labelled = image_with(layer, run={"Labels": {CONFIGS_LABEL: "/data/fbc/"}})
    assert catalog_files(labelled) == {"a.json": b"{}"}
    with pytest.raises(ImageError, match="no files in '/old'"):
        catalog_files(base())
