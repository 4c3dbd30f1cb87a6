"""Running the command line in a child of the test's process, which a fault may then befall.

It costs a small part of what a new interpreter does.
"""

import ctypes
import os
import signal
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

from olmtool.cli.main import run
from tests.support.cli import Result

_PATIENCE_SECONDS = 60


def olmtool_forked(*arguments, prepare=lambda: None):
    """`prepare` runs in the child. The code is minus the signal, if one ended it."""
    out, err = os.pipe(), os.pipe()
    if not (child := os.fork()):
        try:
            os.dup2(out[1], 1)
            os.dup2(err[1], 2)
            sys.stdout, sys.stderr = os.fdopen(1, "w"), os.fdopen(2, "w", buffering=1)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_PATIENCE_SECONDS)
            prepare()
            os._exit(run([str(argument) for argument in arguments]))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(out[1])
    os.close(err[1])
    with ThreadPoolExecutor(2) as pool:
        texts = list(pool.map(_drain, (out[0], err[0])))
    return Result(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), *texts)


def _drain(descriptor):
    with os.fdopen(descriptor, errors="replace") as stream:
        return stream.read()


def as_an_ordinary_user():
    """Root gives up its right to ignore file modes, for the programs that it runs too."""
    if os.getuid() != 0:
        return
    libc = ctypes.CDLL(None)
    drop_from_bounding_set, dac_override, capabilities_v3 = 24, 1, 0x20080522
    assert libc.prctl(drop_from_bounding_set, dac_override, 0, 0, 0) == 0
    header, none = (ctypes.c_uint32 * 2)(capabilities_v3, 0), (ctypes.c_uint32 * 6)()
    assert libc.capset(header, none) == 0
