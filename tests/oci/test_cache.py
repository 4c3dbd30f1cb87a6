import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from olmtool.oci.cache import Cache
from olmtool.oci.content import Descriptor, ImageError, digest_of


def put(cache, content):
    cache.put(content, digest_of(content))


def got(cache, content):
    chunks = cache.get(digest_of(content))
    return None if chunks is None else b"".join(chunks)


def test_another_run_finds_what_was_kept(tmp_path):
    put(Cache(tmp_path), b"layer")
    assert got(Cache(tmp_path), b"layer") == b"layer"
    assert got(Cache(tmp_path), b"other") is None


@pytest.mark.parametrize("damage", [b"", b"lay", b"LAYER", b"layer and more"])
def test_a_corrupt_entry_is_a_miss_and_is_replaced(tmp_path, damage):
    cache = Cache(tmp_path)
    put(cache, b"layer")
    next(tmp_path.iterdir()).write_bytes(damage)
    assert got(cache, b"layer") is None
    put(cache, b"layer")
    assert got(cache, b"layer") == b"layer"


def test_wrong_or_unfinished_content_leaves_nothing(tmp_path):
    cache, descriptor = Cache(tmp_path), Descriptor.of("", b"layer")
    with pytest.raises(ImageError, match="does not match"):
        list(cache.keeping([b"LAYER"], descriptor))
    abandoned = cache.keeping([b"lay", b"er"], descriptor)
    next(abandoned)
    abandoned.close()
    assert list(tmp_path.iterdir()) == []


def test_content_passes_where_nothing_can_be_written(tmp_path):
    (tmp_path / "file").touch()  # unlike a folder's mode, this stops root too
    cache = Cache(tmp_path / "file" / "cache")
    assert list(cache.keeping([b"lay", b"er"], Descriptor.of("", b"layer"))) == [b"lay", b"er"]
    assert got(cache, b"layer") is None


def test_a_read_only_cache_is_still_read(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    put(Cache(tmp_path), b"layer")
    monkeypatch.setattr(os, "utime", refuse)
    assert got(Cache(tmp_path), b"layer") == b"layer"


def test_the_entry_unused_for_longest_goes_first(tmp_path):
    cache = Cache(tmp_path, limit=350)
    contents = [bytes([number]) * 100 for number in range(4)]
    for age, content in enumerate(contents[:3]):
        put(cache, content)
        os.utime(tmp_path / digest_of(content).replace(":", "-"), (age, age))
    got(cache, contents[0])
    put(cache, contents[3])
    assert [got(cache, content) is not None for content in contents] == [True, False, True, True]


def test_a_large_layer_passes_without_being_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("olmtool.oci.cache.MAX_ENTRY_BYTES", 4)
    assert list(Cache(tmp_path).keeping([b"layer"], Descriptor.of("", b"layer"))) == [b"layer"]
    assert list(tmp_path.iterdir()) == []


def test_runs_that_write_and_evict_at_once_never_read_a_wrong_entry(tmp_path):
    contents = [bytes([number]) * 1000 for number in range(8)] * 10

    def run(_):
        cache, hits = Cache(tmp_path, limit=5000), 0
        for content in contents:
            put(cache, content)
            found = got(cache, content)
            assert found in (None, content)
            hits += found is not None
        return hits

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, range(4)))
    assert not list(tmp_path.glob("draft-*"))
