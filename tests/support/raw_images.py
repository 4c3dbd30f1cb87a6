"""Small valid images whose one file is noise, for tests that only move images about."""

import gzip
import io
import random
import tarfile

from olmtool.oci.content import Blob, digest_of
from olmtool.oci.image import Image
from olmtool.oci.media_types import DOCKER


def noise_tar(seed, size=1000):
    stream, entry = io.BytesIO(), tarfile.TarInfo("noise")
    entry.size = size
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(random.Random(seed).randbytes(size)))
    return stream.getvalue()


def noise_image(seed=0, size=1000, family=DOCKER, architecture="amd64"):
    tar = noise_tar(seed, size)
    rootfs = {"type": "layers", "diff_ids": [digest_of(tar)]}
    config = {"os": "linux", "architecture": architecture, "config": {}, "rootfs": rootfs}
    return Image.of(family, config, [Blob.of(family.layer_type, gzip.compress(tar, 1, mtime=0))])


def with_layer_source(image, source):
    layers = [image.layers[0]._replace(source=source)]
    return Image(image.descriptor.media_type, image.manifest, image.config, layers)
