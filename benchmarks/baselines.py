"""What olmtool is timed against."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import Command

_LOAD_WITH_PYYAML = """
import contextlib, os, sys, yaml
# The stock loader fails on a plain `=`, which real CRDs have in their enums.
yaml.CSafeLoader.add_constructor("tag:yaml.org,2002:value", yaml.CSafeLoader.construct_scalar)
for top in sys.argv[1:]:
    below = [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]
    for path in [path for path in below if path.endswith((".yaml", ".yml"))] or [top]:
        with open(path, "rb") as file, contextlib.suppress(yaml.YAMLError, ValueError):
            list(yaml.load_all(file, yaml.CSafeLoader))
"""


def peer_or_pyyaml(peer: Command, inputs: Sequence[Path]) -> Command:
    """The peer if it is installed; otherwise only reading its inputs, with PyYAML's C loader."""
    if shutil.which(peer.argv[0]):
        return peer
    return pyyaml(inputs)._replace(
        each=peer.each, on_every_core=peer.on_every_core, is_long=peer.is_long
    )


def pyyaml(inputs: Sequence[Path]) -> Command:
    return Command("PyYAML", [sys.executable, "-c", _LOAD_WITH_PYYAML, *inputs])
