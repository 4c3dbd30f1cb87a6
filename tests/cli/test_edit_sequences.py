"""Whatever edits olmtool accepts, in whatever order, the catalog stays valid.

`remove` and `filter` strand nobody. `add` and `deprecate` may, in the two ways in `excused`.
"""

import random
import shutil
from collections import Counter

import pytest

from tests.support.bundles import PACKAGE, Draft
from tests.support.cli import olmtool
from tests.support.outside import FULL
from tests.support.pruning import arrivals, assert_opm_accepts, graph_in

SEQUENCES = 150 if FULL else 10
EDITS = 20
VERSIONS = [f"1.{minor}.0" for minor in range(EDITS + 1)]
CHANNELS = ["stable", "fast"]


def addition(rng, bundles, version):
    earlier = VERSIONS[: VERSIONS.index(version)] or ["0.9.0"]
    other = rng.choice(earlier[-3:])
    edges = rng.choice(
        [
            ["--replaces", "auto"],
            ["--mode", "semver"],
            ["--replaces", f"{PACKAGE}.v{other}"],
            ["--replaces", "auto", "--skips", f"{PACKAGE}.v{other}"],
            ["--replaces", "auto", "--skip-range", f">={other} <{version}"],
        ]
    )
    channels = rng.choice(["stable", "stable", "fast", "stable,fast"])
    image = f"registry.example.com/tea/bundle:v{version}"
    return ["add", bundles / version, "--image", image, "--channel", channels, *edges]


def random_edit(rng, bundles, graph, step):
    present = rng.choice(list(graph.releases.values())).version.text
    channel = ["--channel", rng.choice(CHANNELS)]
    choices = [
        (8, addition(rng, bundles, VERSIONS[step])),
        (2, addition(rng, bundles, rng.choice(VERSIONS[:step]))),
        (3, ["remove", present]),
        (2, ["remove", present, *channel]),
        (3, ["deprecate", present, "--message", "move on"]),
        (1, ["filter", "--versions", rng.choice([">=", "!=", "<="]) + present]),
        (1, rng.choice([["filter", "--heads-only"], ["filter", *channel]])),
    ]
    weights, edits = zip(*choices, strict=True)
    return rng.choices(edits, weights)[0]


def excused(graph, starts, said_so_far):
    """Those whom the author has been warned about."""
    found = set()
    # A deprecated head gets this warning at once, and its effect shows with the next release.
    if "warning[graph/deprecated-blocks]" in said_so_far:
        plain = {name: r._replace(deprecated=False) for name, r in graph.releases.items()}
        found |= arrivals(graph._replace(releases=plain), starts)
    return found


def play(seed, bundles, catalog, snapshots, tally):
    rng, path = random.Random(seed), catalog / PACKAGE / "catalog.yaml"
    first = ("--image", "registry.example.com/tea/bundle:v1.0.0")
    assert olmtool("catalog", "add", catalog, bundles / VERSIONS[0], *first).code == 0
    graph, ever, log, said = graph_in(catalog, PACKAGE), {}, [], ""
    for step in range(1, EDITS + 1):
        # Every release that was ever in a channel, for as long as the channel lasts.
        ever = {
            channel.name: ever.get(channel.name, {}) | {r.name: r for r in graph.starts(channel)}
            for channel in graph.channels
        }
        command, *flags = random_edit(rng, bundles, graph, step)
        content = path.read_bytes()
        result = olmtool("catalog", command, catalog, *flags)
        if result.code:
            assert (result.code, path.read_bytes()) == (2, content)
            tally["refused"] += 1
        if path.read_bytes() == content:
            continue
        tally[command] += 1
        said += result.err
        log.append(" ".join(map(str, [command, *flags])))
        before, graph = graph, graph_in(catalog, PACKAGE)
        starts = {c.name: list(ever.get(c.name, {}).values()) for c in graph.channels}
        lost = arrivals(before, starts) - arrivals(graph, starts)
        if command in ("add", "deprecate"):
            lost -= excused(graph, starts, said)
        assert not lost, "\n".join([f"seed {seed}", *log])
        # Each state as a package of its own, so that one run of opm judges them all.
        alias = f"s{seed}-{step}"
        (snapshots / f"{alias}.yaml").write_text(path.read_text().replace(PACKAGE, alias))
    shutil.rmtree(catalog)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    bundles, snapshots, work = map(tmp_path_factory.mktemp, ("bundles", "snapshots", "work"))
    for version in VERSIONS:
        Draft(version).write(bundles / version)
    tally = Counter()
    for seed in range(SEQUENCES):
        play(seed, bundles, work / "catalog", snapshots, tally)
    return snapshots, tally


def test_accepted_edits_leave_a_valid_catalog_and_strand_nobody_unwarned(played):
    snapshots, tally = played
    assert all(tally[kind] >= 3 for kind in ("add", "remove", "filter", "deprecate", "refused"))
    report = olmtool("validate", snapshots, "--select", "catalog", "--format", "json")
    assert report.code == 0, report.out


def test_opm_accepts_every_state(played):
    assert_opm_accepts(played[0])
