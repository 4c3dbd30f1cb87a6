"""Whatever stops a run, at whichever step, the bundle is the old one or the new one."""

import errno
import importlib
import itertools
import os
import resource
import shutil
import signal
import sys
import traceback
from pathlib import Path

import pytest

from olmtool.bundle.write import Metadata
from olmtool.core import staging
from olmtool.core.errors import OutputError
from tests.support.writing import SCORECARD, assembly, manifest, plan, snapshot, write

OLD = (assembly(manifest("ConfigMap", "gone"), scorecard=SCORECARD),)
NEW = (
    assembly(manifest("ConfigMap", "big", data={"a": "x" * 9000}), version="2.0.0"),
    Metadata("acme", ["fast"]),
)
DISK_EVENTS = {"open", "os.mkdir", "os.link", "os.rename", "os.remove", "os.rmdir", "ctypes.dlsym"}
REFUSED = 2


@pytest.fixture(autouse=True)
def _fixed_date(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")


@pytest.fixture(params=[True, False], ids=["exchange", "two renames"])
def has_exchange(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(staging, "exchange", lambda *_: False)
    return request.param


def start_again():
    shutil.rmtree("bundle", ignore_errors=True)
    write(*OLD)
    Path("bundle/manifests/mine.yaml").write_text("kind: ConfigMap\n")
    return snapshot()


def apply_in_a_child(planned, prepare):
    """The exit code, or minus the signal."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        prepare()
        planned.apply()
        os._exit(0)
    except OutputError:
        os._exit(REFUSED)
    finally:
        traceback.print_exc()
        os._exit(1)


def kill_at(step):
    steps = itertools.count()

    def hook(event, _):
        if event in DISK_EVENTS and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    return lambda: sys.addaudithook(hook)


def test_a_kill_at_any_step(has_exchange):
    start_again()
    old = snapshot("bundle")
    write(*NEW)
    new, finished, seen = snapshot("bundle"), snapshot(), set()
    for step in itertools.count():
        start_again()
        code = apply_in_a_child(plan(*NEW), kill_at(step))
        if code == 0:
            break
        assert code == -signal.SIGKILL
        if not has_exchange:
            plan(*NEW)  # puts back a bundle that was set aside
        seen.add([old, new].index(snapshot("bundle")))
        write(*NEW)
        assert snapshot() == finished
    assert seen == {0, 1}


@pytest.mark.parametrize("output", ["bundle", "."])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_of_any_rename_is_undone(has_exchange, monkeypatch, output, fault):
    write(*OLD, output=output)
    before, real = snapshot(), os.replace
    for step in itertools.count():
        calls = itertools.count()

        def replace(source, target, calls=calls, step=step):
            if next(calls) == step:
                raise fault
            real(source, target)

        monkeypatch.setattr(os, "replace", replace)
        try:
            write(*NEW, output=output)
            break
        except (OutputError, KeyboardInterrupt):
            assert snapshot() == before
    assert step > 0


@pytest.mark.parametrize("first_run", [True, False])
def test_a_disk_that_fills_up_in_the_middle_of_a_file(first_run):
    before = {} if first_run else start_again()
    planned = plan(*NEW, output="a/b/bundle" if first_run else "bundle")
    code = apply_in_a_child(
        planned, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    )
    assert (code, snapshot()) == (REFUSED, before)


@pytest.mark.parametrize("folder", [".", "bundle/manifests", "bundle/metadata"])
def test_a_read_only_folder(folder):
    before = start_again()
    for path in (Path(), *Path().rglob("*")):
        path.chmod(0o777)

    def as_an_ordinary_user():
        if os.getuid() == 0:
            importlib.import_module("ctypes")  # Python itself is out of reach afterwards
            os.chroot(".")  # pytest's folders above are closed to other users
            os.setuid(65534)

    Path(folder).chmod(0o555)
    code = apply_in_a_child(plan(*NEW), as_an_ordinary_user)
    Path(folder).chmod(0o777)
    assert (code, snapshot()) == (REFUSED, before)
    assert apply_in_a_child(plan(*NEW), as_an_ordinary_user) == 0
