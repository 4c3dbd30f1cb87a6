"""The index of covering entries gives what trying each entry in turn gives."""

from hypothesis import given
from hypothesis import strategies as st

from olmtool.core.versions import parse_version
from olmtool.upgrade.covering import CoverIndex, covers
from olmtool.upgrade.model import Entry, Release
from tests.support.channels import name_of, release_of

BOUNDS = ["1.0.0", "1.1.0", "2.0.0-rc.1", "2.0.0", "2.0.0+1", "3.0.0"]
VERSIONS = [*BOUNDS, "0.1.0", "1.0.5", "1.5.0", "2.0.0-rc.2", "2.5.0", "4.0.0"]

operators = st.sampled_from(["", "=", "!=", "<", "<=", ">", ">="])
terms = st.builds(str.__add__, operators, st.sampled_from([*BOUNDS, "1.x", "1.1.x"]))
groups = st.lists(terms, min_size=1, max_size=3).map(" ".join)
ranges = st.lists(groups, max_size=3).map(" || ".join) | st.just("~1.0")
names = st.sampled_from(["", "a", "b"])
skips = st.lists(names, max_size=1).map(tuple)
entries = st.tuples(names, skips, ranges).map(lambda edges: Entry("e", *edges))


@given(st.lists(entries, max_size=8))
def test_the_index_agrees_with_covers(entries):
    index = CoverIndex(entries)
    for version in [None, *map(parse_version, VERSIONS)]:
        for name in ("a", "b", "unnamed"):
            installed = Release(name, version)
            covering = (rank for rank, entry in enumerate(entries) if covers(entry, installed))
            assert index.first(installed) == next(covering, None)


def test_each_kind_of_edge_covers():
    one = release_of("1")
    assert covers(Entry("e", replaces=name_of("1")), one)
    assert covers(Entry("e", skips=(name_of("1"),)), one)
    assert covers(Entry("e", skip_range="<2.0.0"), one)
    assert not covers(Entry("e", name_of("2"), (name_of("3"),), ">1.0.0"), one)


def test_a_range_that_does_not_parse_covers_nothing():
    assert not covers(Entry("e", skip_range=">=1.0"), release_of("1"))
