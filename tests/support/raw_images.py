"""Small valid images whose one file is noise, for tests that only move images about."""

import gzip
import random

from olmtool.oci.content import Blob, digest_of
from olmtool.oci.image import Image
from olmtool.oci.media_types import DOCKER
from tests.support.layers import tar_of, with_layers


def noise_tar(seed, size=1000):
    return tar_of({"noise": random.Random(seed).randbytes(size)})


def noise_image(seed=0, size=1000, family=DOCKER, architecture="amd64"):
    tar = noise_tar(seed, size)
    rootfs = {"type": "layers", "diff_ids": [digest_of(tar)]}
    config = {"os": "linux", "architecture": architecture, "config": {}, "rootfs": rootfs}
    return Image.of(family, config, [Blob.of(family.layer_type, gzip.compress(tar, 1, mtime=0))])


def with_layer_source(image, source):
    return with_layers(image, [image.layers[0]._replace(source=source)])
