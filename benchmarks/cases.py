"""What is timed. To add a case, write a function that returns a Match and name it in CASES."""

import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.channels import write_long_channel
from benchmarks.data import Data
from benchmarks.images import push_on_large_base
from benchmarks.measure import Command
from benchmarks.templates import in_a_clean_home, publish_template

OLMTOOL = (sys.executable, "-m", "olmtool")

_LOAD_WITH_PYYAML = """
import sys, yaml
# The stock loader fails on a plain `=`, which real CRDs have in their enums.
yaml.CSafeLoader.add_constructor("tag:yaml.org,2002:value", yaml.CSafeLoader.construct_scalar)
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        list(yaml.load_all(file, yaml.CSafeLoader))
"""

# Of the pairs in recorded/crd-pairs.jsonl, by bytes.
_LARGEST_PAIR = (
    "percona-postgresql-operator/2.8.0/manifests/perconapgclusters.pgv2.percona.com.crd.yaml",
    "percona-postgresql-operator/2.8.1/manifests/perconapgclusters.pgv2.percona.com.crd.yaml",
)


class Match(NamedTuple):
    olmtool: Command
    baseline: Command


def peer_or_pyyaml(peer: Command, inputs: Sequence[Path]) -> Command:
    """The peer if it is installed; otherwise only reading its inputs, with PyYAML's C loader."""
    return peer if shutil.which(peer.argv[0]) else pyyaml(inputs)


def pyyaml(inputs: Sequence[Path]) -> Command:
    return Command("PyYAML", [sys.executable, "-c", _LOAD_WITH_PYYAML, *inputs])


def generate(operator: str, data: Data) -> Match:
    case = data.unpack(f"generate/{operator}")
    manifests = case / "input.yaml"
    arguments = ["generate", "bundle", *shlex.split((case / "args").read_text())]
    command = partial(Command, stdin=manifests, files=[case / "PROJECT"])
    return Match(
        command("olmtool", [*OLMTOOL, *arguments]),
        peer_or_pyyaml(command("operator-sdk", ["operator-sdk", *arguments]), [manifests]),
    )


def validate_catalog(release: str, data: Data) -> Match:
    catalog = data.unpack(f"hub/catalogs/{release}")
    files = sorted(catalog.glob("*/catalog.yaml"))
    return Match(
        # olmtool also follows the upgrade graphs, and finds stranded users there.
        Command("olmtool", [*OLMTOOL, "validate", catalog], exit_codes=(0, 1)),
        peer_or_pyyaml(Command("opm", ["opm", "validate", catalog]), files),
    )


def validate_long_channel(data: Data) -> Match:
    def command(length: int) -> Command:
        catalog = write_long_channel(data.scratch, length)
        return Command(f"olmtool, {length} entries", [*OLMTOOL, "validate", catalog])

    return Match(command(2000), command(200))


def diff_largest_pair(data: Data) -> Match:
    files = [data.unpack(f"hub/operators/{path}") for path in _LARGEST_PAIR]
    return Match(Command("olmtool", [*OLMTOOL, "diff", *files], exit_codes=(0, 1)), pyyaml(files))


def render_template(data: Data) -> Match:
    """100 bundle images on a local registry. Every run starts with an empty cache."""
    template = str(publish_template(data, "keycloak-operator", 100))
    ours = [*OLMTOOL, "catalog", "render", template]
    theirs = ["opm", "alpha", "render-template", "basic", "--use-http", template]
    return Match(
        Command("olmtool", in_a_clean_home(ours, data)),
        Command("opm", in_a_clean_home(theirs, data)),
    )


CASES: dict[str, Callable[[Data], Match]] = {
    "generate-memcached-go": partial(generate, "memcached-go"),
    "generate-argocd": partial(generate, "argocd"),
    "validate-catalog": partial(validate_catalog, "v4.20"),
    "validate-long-channel": validate_long_channel,
    "diff-largest-pair": diff_largest_pair,
    "render-template": render_template,
    "push-large-base": lambda data: Match(*push_on_large_base(OLMTOOL, data.scratch, 500)),
}
