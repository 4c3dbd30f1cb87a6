"""Taking releases out of a channel, and the edges that are left."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olmtool.core.ranges import parse_range
from olmtool.core.versions import parse_version
from olmtool.upgrade.model import Channel, Entry, Graph, Release
from olmtool.upgrade.pruning import Stranded, prune
from olmtool.upgrade.range_union import widened
from olmtool.upgrade.resolvers import Chain
from tests.support.pruning import arrivals, entries, name, starts_of


def channel(text):
    return tuple(
        Entry(e["name"], e.get("replaces", ""), tuple(e.get("skips", ())), e.get("skipRange", ""))
        for e in entries(text)
    )


def release(bundle, deprecated=False):
    return Release(bundle, parse_version(bundle.partition(".v")[2]), deprecated=deprecated)


def graph(text, deprecated=()):
    listed = channel(text)
    releases = {e.name: release(e.name, e.name in map(name, deprecated)) for e in listed}
    return Graph("acme", [Channel("stable", listed)], releases)


def without(before, *majors):
    return prune(before, {"stable": set(map(name, majors))})


@pytest.mark.parametrize(
    ("before", "removed", "after"),
    [
        ("1; 2 r1; 3 r2", [1], "2 r1; 3 r2"),
        ("1; 2 r1; 3 r2", [2], "1; 3 r1 s2"),
        ("1; 2 r1; 3 r2", [1, 2], "3 r2 s1"),
        ("1; 2 r1; 3 r1 s2", [2], "1; 3 r1 s2"),
        ("1; 3 r1 s2; 4 r3", [3], "1; 4 r1 s2,3"),
        ("1; 2 r1; 3 r1 s2; 4 r3", [3], "1; 2 r1; 4 r1 s2,3"),
        ("3 R>=1.0.0 <3.0.0; 4 r3", [3], "4 r3 R>=1.0.0 <3.0.0"),
        ("3 R>=1.0.0 <3.0.0; 4 r3 R>=2.0.0 <4.0.0", [3], "4 r3 R>=1.0.0 <4.0.0"),
        # The range of a skipped entry was dead. As it is, it would lead from 4 back to 3.
        ("1; 2 r1 R>=1.0.0; 3 r1 s2; 4 r3", [2], "1; 3 r1 s2 R>=1.0.0 <3.0.0; 4 r3"),
        # A second head, and a head that was a downgrade: their users have somewhere to go.
        ("1; 2 r1; 3 r1", [2], "1; 3 r1 s2"),
        ("1; 3 r1; 2 r3", [2], "1; 3 r1 s2"),
    ],
)
def test_edges_are_handed_to_what_is_left(before, removed, after):
    pruned = without(graph(before), *removed)
    assert pruned.graph.channels[0].entries == channel(after)
    assert pruned.stranded == ()


def test_users_of_a_removed_head_are_reported_and_never_sent_back():
    pruned = without(graph("1; 2 r1; 3 r1; 5 r2 s3,4"), 5)
    assert pruned.graph.channels[0].entries == channel("1; 2 r1; 3 r1 s2")
    assert pruned.stranded == tuple(Stranded("stable", name(n), ("v0", "v1")) for n in (4, 5))


def test_an_emptied_channel_goes_with_its_releases():
    pruned = without(graph("1; 2 r1"), 1, 2)
    assert (pruned.graph.channels, pruned.graph.releases) == ([], {})
    assert [each.release for each in pruned.stranded] == [name(1), name(2)]


def passes_opm(listed):
    chain = Chain.of(listed)
    walk = [entry.name for entry in chain.walk]
    end = next((rank for rank, bundle in enumerate(walk) if bundle in chain.skipped), None)
    return not chain.error and {e.name for e in listed.entries} <= {*walk[:end], *chain.skipped}


def random_graph(rng):
    items = []
    for major in range(2, 10):
        words = [str(major), f"r{max(1, major - rng.choice([1, 1, 1, 2, 3]))}"]
        if rng.random() < 0.5:
            skipped = {major - 1, rng.randrange(1, major)}
            words.append(f"s{','.join(map(str, sorted(skipped)[: rng.choice([1, 2])]))}")
        if rng.random() < 0.3:
            words.append(f"R>={rng.randrange(major)}.0.0 <{major}.0.0")
        items.append(" ".join(words))
    return graph("; ".join(items), [major for major in range(2, 10) if rng.random() < 0.1])


def test_repeated_pruning_keeps_a_channel_valid_and_strands_nobody():
    rng, checked = random.Random(4), 0
    while checked < 600:
        before = random_graph(rng)
        # With releases that only an edge or a range remembers.
        starts = {"stable": [*starts_of(before)["stable"], release(name(1)), release("a.v0.5.0")]}
        while passes_opm(before.channels[0]) and len(listed := before.channels[0].entries) > 1:
            removed = rng.sample([entry.name for entry in listed[:-1]], min(2, len(listed) - 1))
            after, stranded = prune(before, {"stable": removed})
            assert passes_opm(after.channels[0]), (listed, removed)
            assert not stranded, (listed, removed)
            assert arrivals(before, starts) <= arrivals(after, starts), (listed, removed)
            # The next command reads a file, which has no record of former entries.
            before = after._replace(channels=[after.channels[0]._replace(former=())])
            checked += 1


terms = st.builds(
    "{}{}.0.0".format, st.sampled_from(["<", "<=", ">", ">=", "=", "!="]), st.integers(1, 5)
)
ranges = st.lists(st.lists(terms, min_size=1, max_size=3).map(" ".join), min_size=1, max_size=2)


@given(own=ranges, other=ranges, ceiling=st.integers(1, 6))
def test_a_widened_range_has_exactly_the_versions_of_its_parts(own, other, ceiling):
    own, other = parse_range(" || ".join(own)), parse_range(" || ".join(other))
    top = parse_version(f"{ceiling}.0.0")
    text = widened(own, [other], top)
    union = parse_range(text) if text else own
    for version in (parse_version(f"{major}.{minor}.0") for major in range(7) for minor in (0, 5)):
        expected = own.contains(version) or (other.contains(version) and version < top)
        assert union.contains(version) == expected
