"""Layers and images made by hand, including ones that no honest builder would write."""

import gzip
import io
import tarfile
from typing import NamedTuple

from olmtool.oci.content import Blob, digest_of
from olmtool.oci.image import Image
from olmtool.oci.media_types import OCI


class Special(NamedTuple):
    type: bytes
    target: str = ""


FOLDER = Special(tarfile.DIRTYPE)


def symlink(target):
    return Special(tarfile.SYMTYPE, target)


def hard_link(target):
    return Special(tarfile.LNKTYPE, target)


def tar_of(entries):
    """`entries` maps a name to bytes or a `Special`."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for name, content in entries.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Special):
                member.type, member.linkname, member.mode = *content, 0o755
                content = b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return out.getvalue()


def image_with(*layers, family=OCI, run=(), **settings):
    tars = [tar_of(entries) for entries in layers]
    config = {
        "os": "linux",
        "architecture": "amd64",
        "config": dict(run),
        "rootfs": {"type": "layers", "diff_ids": [digest_of(tar) for tar in tars]},
        **settings,
    }
    blobs = [Blob.of(family.layer_type, gzip.compress(tar, mtime=0)) for tar in tars]
    return Image.of(family, config, blobs)


def with_layers(image, layers):
    return Image(image.descriptor.media_type, image.manifest, image.config, layers)


def unreadable(blob):
    def source():
        raise AssertionError("this layer should not have been read")

    return blob._replace(source=source)


def members(blob):
    with tarfile.open(fileobj=io.BytesIO(blob.read())) as tar:
        return {member.name: member for member in tar}
