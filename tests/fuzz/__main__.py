"""Fuzz the targets with atheris: `python -m tests.fuzz [--seconds N] [TARGET...]`."""

import argparse
import io
import os
import re
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import redirect_stderr
from pathlib import Path

import atheris

with redirect_stderr(io.StringIO()), atheris.instrument_imports(include=["olmtool"]):
    from tests.fuzz.targets import TARGETS

LONG = 10_000
SLOW_SECONDS = 1.0


def try_input(check, data):
    text = data.decode(errors="ignore")
    variants = [text]
    # Fuzzers keep inputs short, and a parser that is quadratic, or worse, shows only on long ones.
    if text and (chance := zlib.crc32(data)) % 256 == 0:
        start = (chance >> 8) % len(text)
        part = text[start : start + 1 + (chance >> 24) % 3]
        variants.append(text[:start] + part * (LONG // len(part)) + text[start:])
    for variant in variants:
        started = time.process_time()
        try:
            check(variant)
            assert time.process_time() - started < SLOW_SECONDS, "too slow"
        except Exception:
            repeated = f", with {part!r} repeated at {start}" if variant is not text else ""
            print(f"found: {text!r}{repeated}", file=sys.stderr)
            raise


def fuzz(name, seconds):
    """Ends the process, as libFuzzer does."""
    check, seeds = TARGETS[name]
    corpus = Path("corpus")
    corpus.mkdir()
    for index, seed in enumerate(seeds):
        (corpus / str(index)).write_bytes(seed.encode())
    # What a regular expression does is hidden from the fuzzer, so it is given the words.
    words = {*re.findall(r"\w+|\W", "".join(seeds)), "²", "٣", "\n", "\0", "9" * 20}
    lines = ("".join(f"\\x{byte:02x}" for byte in word.encode()[:64]) for word in sorted(words))
    Path("words").write_text("".join(f'"{line}"\n' for line in lines))
    flags = [f"-max_total_time={seconds}", "-max_len=200", "-timeout=30", "-print_final_stats=1"]
    atheris.Setup([name, *flags, "-dict=words", str(corpus)], lambda data: try_input(check, data))
    atheris.Fuzz()


def passes(name, seconds):
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "tests.fuzz", f"--seconds={seconds}", f"--in={scratch}"]
        done = subprocess.run([*command, name], capture_output=True, text=True, errors="replace")
    runs = re.search(r"number_of_executed_units: (\d+)", done.stderr)
    print(f"{name}: {runs[1] if runs else 0} inputs", flush=True)
    if done.returncode:
        found = re.search(r"(?m)^(found: .*|ALARM.*)", done.stderr)
        print(found[0] if found else done.stderr, done.stdout, sep="\n", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=20, help="for each target")
    parser.add_argument("--in", dest="scratch", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if given.scratch:
        os.chdir(given.scratch)
        fuzz(given.targets[0], given.seconds)
    results = [passes(name, given.seconds) for name in given.targets or TARGETS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
