import gzip
import tarfile

import pytest
import zstandard

from olmtool.core import limits
from olmtool.oci.content import Blob, ImageError
from olmtool.oci.media_types import OCI
from olmtool.oci.unpack import read_files
from tests.support.layers import (
    FOLDER,
    Special,
    hard_link,
    image_with,
    symlink,
    tar_of,
    unreadable,
    with_layers,
)

TAR = tar_of({"w/a": b"1", "w/b": b"2"})


def read(*layers):
    return read_files(image_with(*layers), ["w"])


def read_blob(blob):
    return read_files(with_layers(image_with(), [blob]), ["/w/"])


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([{"./w/a": b"1", "/w/b": b"2", "wx/c": b"3"}], {"w/a": b"1", "w/b": b"2"}),
        ([{"w/a": b"1", "w/b": b"1"}, {"w/a": b"2"}], {"w/a": b"2", "w/b": b"1"}),
        ([{"w/a": b"1", "w/d/b": b"1"}, {"w/.wh.d": b""}], {"w/a": b"1"}),
        ([{"w/a": b"1"}, {"w/b": b"2", "w/.wh..wh..opq": b""}], {"w/b": b"2"}),
        ([{"w/a": b"1"}, {"w/b": b"2", ".wh.w": b""}], {"w/b": b"2"}),
        ([{"w/a": b"1"}, {".wh..wh..opq": b""}], {}),
        ([{"w/d/a": b"1"}, {"w/d": b"2"}], {"w/d": b"2"}),
        ([{"w/d/a": b"1"}, {"w/d": b"2"}, {"w/d/b": b"3"}], {"w/d/b": b"3"}),
        ([{"w/a": b"1"}, {"w/a": Special(tarfile.FIFOTYPE)}], {}),
        ([{"w/a": b"1", "bin/sh": symlink("/nowhere")}], {"w/a": b"1"}),
        ([{"x/a": b"1"}, {"w/l": symlink("../x/a")}], {"w/l": b"1"}),
        ([{"x/a": b"1", "w": symlink("/x")}], {"w/a": b"1"}),
        ([{"x/a": b"1", "w/d": symlink("/x/")}], {"w/d/a": b"1"}),
        ([{"x": b"1", "w/l": hard_link("x")}, {"x": b"2"}], {"w/l": b"1"}),
        ([{"w": FOLDER}, {}], {}),
    ],
)
def test_layers_add_up(layers, expected):
    assert read(*layers) == expected


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"w/../../a": b""}, "escapes"),
        ({"w/l": symlink("../../a")}, "escapes"),
        ({"w/l": hard_link("../a")}, "escapes"),
        ({"w/l": symlink("/missing")}, "not in the image"),
        ({"w/l": hard_link("missing")}, "hard link"),
        ({"w/l": symlink("l")}, "loop"),
        ({"w/l": symlink("/w")}, "loop"),
        ({"w/l": symlink("/x"), "w/l/a": b""}, "through a link"),
        ({"w/.wh.": b""}, "names nothing"),
        ({"w/" * 200 + "a": b""}, "too deep"),
        ({"w/" + "a" * 2**21: b""}, "header is too long"),
    ],
)
def test_refused(entries, message):
    with pytest.raises(ImageError, match=message):
        read(entries)


@pytest.mark.parametrize(
    ("limit", "value", "entries"),
    [
        ("MAX_FILE_BYTES", 9, {"w/a": bytes(10)}),
        ("MAX_UNPACKED_BYTES", 15, {"w/a": bytes(10), "w/b": bytes(10)}),
        ("MAX_UNPACKED_BYTES", 15, {"w/a": bytes(10), "w/b": symlink("a")}),
        ("MAX_LAYER_BYTES", 2**20, {"other": bytes(2**21)}),
        ("MAX_LAYER_ENTRIES", 2, {"a": b"", "b": b"", "c": b""}),
    ],
)
def test_limits(monkeypatch, limit, value, entries):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ImageError, match="more than"):
        read(entries)


def test_a_small_layer_may_not_expand_without_end(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    zeros = tar_of({f"other/{number}": bytes(2**19) for number in range(8)})

    assert read_blob(Blob.of(OCI.layer_type, zeros)) == {}
    with pytest.raises(ImageError, match="unpacks to more than 1 MiB"):
        read_blob(Blob.of(OCI.layer_type, gzip.compress(zeros)))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstandard.compress])
def test_compression_in_several_frames_and_tiny_chunks(compress):
    content = compress(TAR[:700]) + compress(TAR[700:])
    blob = Blob.of(OCI.layer_type, content)
    blob = blob._replace(source=lambda: (content[i : i + 3] for i in range(0, len(content), 3)))
    assert read_blob(blob) == {"w/a": b"1", "w/b": b"2"}


@pytest.mark.parametrize(
    "content",
    [
        b"no archive",
        TAR[:1100],
        TAR[:1024] + b"x" * 512 + TAR[1536:],
        gzip.compress(TAR)[:-20],
        zstandard.compress(TAR)[:4] + b"x" * 50,
    ],
    ids=["text", "cut", "header", "gzip", "zstd"],
)
def test_a_damaged_archive_is_never_read_in_part(content):
    with pytest.raises(ImageError, match="not a valid tar"):
        read_blob(Blob.of(OCI.layer_type, content))


@pytest.mark.parametrize("content", [TAR + bytes(2**21), gzip.compress(TAR)], ids=["tar", "gzip"])
def test_the_digest_is_checked_to_the_last_byte(content):
    blob = Blob.of(OCI.layer_type, content)._replace(source=lambda: [content[:-1], b"x"])
    with pytest.raises(ImageError, match="does not match its digest"):
        read_blob(blob)


def test_layers_under_an_opaque_folder_are_not_read():
    image = image_with({"w/old": b""}, {"w/.wh..wh..opq": b"", "w/d/a": b"1"}, {"w/.wh.b": b""})
    image = with_layers(image, [unreadable(image.layers[0]), *image.layers[1:]])
    assert read_files(image, ["w"]) == {"w/d/a": b"1"}
