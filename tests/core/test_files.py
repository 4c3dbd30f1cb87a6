import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from olmtool.core.errors import OutputError
from olmtool.core.files import replace_directory, unified_diff, write_file


def contents(root):
    return {str(p.relative_to(root)): p.is_file() and p.read_bytes() for p in root.rglob("*")}


def test_write_file_makes_folders_and_leaves_nothing_else(tmp_path):
    write_file(tmp_path / "a/b.txt", "é\n")
    assert contents(tmp_path) == {"a": False, "a/b.txt": "é\n".encode()}


def test_write_file_keeps_the_mode_and_the_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to("real")
    write_file(link, b"new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)


def test_write_file_writes_into_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_file(tmp_path / "pipe", "report")
    assert os.read(reader, 100) == b"report"
    os.close(reader)


@pytest.mark.parametrize("name", ["folder", "folder/file/below"])
def test_something_in_the_way_is_an_error_and_stays(tmp_path, name):
    write_file(tmp_path / "folder/file", "x")
    with pytest.raises(OutputError, match=f"cannot write .*{name}"):
        write_file(tmp_path / name, "y")
    assert contents(tmp_path) == {"folder": False, "folder/file": b"x"}


def test_writers_in_one_directory_take_turns(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: write_file(tmp_path / str(n), str(n)), range(40)))
    assert contents(tmp_path) == {str(n): str(n).encode() for n in range(40)}


def test_replace_directory_drops_what_is_not_given(tmp_path):
    replace_directory(tmp_path / "out", {"a/old": b"1", "b": b"2", "c": b"3", "d/e": b"4"})
    replace_directory(tmp_path / "out", {"b": b"5", "c/new": b"6", "d": b"7"})
    assert contents(tmp_path / "out") == {"b": b"5", "c": False, "c/new": b"6", "d": b"7"}
    assert os.listdir(tmp_path) == ["out"]


def test_replace_directory_does_not_write_through_a_link_in_it(tmp_path):
    write_file(tmp_path / "elsewhere/file", "mine")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/link").symlink_to("../elsewhere")
    with pytest.raises(OutputError, match="outside"):
        replace_directory(tmp_path / "out", {"link/file": b"new"})
    assert (tmp_path / "elsewhere/file").read_text() == "mine"


def test_replace_directory_refuses_a_name_outside_it(tmp_path):
    with pytest.raises(OutputError, match="outside"):
        replace_directory(tmp_path / "out", {"../escaped": b""})
    assert contents(tmp_path) == {}


def test_a_directory_that_cannot_move_is_changed_file_by_file(tmp_path, monkeypatch):
    """As overlayfs answers for a directory of a lower layer."""
    replace_directory(tmp_path / "out", {"a": b"1", "b": b"2"})
    real = os.replace

    def replace(source, target):
        if Path(source).is_dir():
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        real(source, target)

    monkeypatch.setattr("olmtool.core.staging.exchange", lambda *_: False)
    monkeypatch.setattr(os, "replace", replace)
    replace_directory(tmp_path / "out", {"a": b"3"})
    assert contents(tmp_path) == {"out": False, "out/a": b"3"}


def test_unified_diff():
    assert unified_diff("a\n", "a\n", "f") == ""
    assert unified_diff(None, "a", "f") == (
        "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n\\ No newline at end of file\n"
    )
