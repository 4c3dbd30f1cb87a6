"""Signals that arrive while the program starts, or while its workers run."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.bundles import Draft

# Each runs the real entry point, and sends the signal at the one moment that the test is about.
AT_START = """
import os, signal, sys
from olmtool.__main__ import main

signal.signal(signal.SIGINT, signal.default_int_handler)
def hook(event, arguments):
    if event == "import" and arguments[0] == "click":
        os.kill(os.getpid(), signal.SIGINT)

sys.addaudithook(hook)
main()
"""
IN_A_WORKER = """
import multiprocessing, os, signal, sys, time
from olmtool.__main__ import main

signal.signal(signal.SIGINT, signal.default_int_handler)
multiprocessing.set_start_method("fork")
parent = os.getpid()
def hook(event, arguments):
    if event == "open" and os.getpid() != parent and "manifests" in str(arguments[0]):
        if "first" in str(arguments[0]):
            {send}
        time.sleep(600)

sys.addaudithook(hook)
main()
"""


def run(script, *arguments):
    """It returns only once every process that holds the pipes has ended."""
    command = [sys.executable, "-c", script, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            _, errors = process.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert "Traceback" not in errors
    return process.returncode


def test_ctrl_c_during_start_up():
    assert run(AT_START, "rules") == 130


@pytest.mark.parametrize(
    ("send", "code"),
    [
        ("os.killpg(parent, signal.SIGINT)", 130),
        ("os.killpg(parent, signal.SIGTERM)", -signal.SIGTERM),
        ("os.kill(parent, signal.SIGTERM)", -signal.SIGTERM),
        ("os.kill(parent, signal.SIGKILL)", -signal.SIGKILL),
        ("os.kill(os.getpid(), signal.SIGKILL)", 2),
    ],
)
def test_no_worker_outlives_the_run(tmp_path, send, code):
    bundles = [Draft().write(tmp_path / name) for name in ("first", "second")]
    script = IN_A_WORKER.format(send=send)
    assert run(script, "validate", "--no-cache", "--jobs=2", *bundles) == code
