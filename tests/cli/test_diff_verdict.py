"""The verdict of `diff` never reads as safer than its findings."""

import pytest

from tests.support.bundles import CRD_FILE, Draft
from tests.support.cli import olmtool


def diff(tmp_path, change_old, change_new):
    old, new = Draft("1.2.0"), Draft("1.3.0")
    change_old(old)
    change_new(new)
    return olmtool("diff", old.write(tmp_path / "old"), new.write(tmp_path / "new"))


def unchanged(draft):
    pass


def garbled(draft):
    draft.put(CRD_FILE, "a: [")


def test_an_error_makes_the_verdict_breaking(tmp_path):
    result = diff(tmp_path, unchanged, lambda draft: draft.crd_version.pop("subresources"))
    assert (result.code, "verdict: breaking" in result.out) == (1, True)


@pytest.mark.parametrize("changes", [(garbled, unchanged), (unchanged, garbled)])
def test_a_crd_that_does_not_parse_is_neither_dropped_nor_passed(tmp_path, changes):
    result = diff(tmp_path, *changes)
    assert (result.code, "verdict: undecided" in result.out) == (1, True)
    assert "error[bundle/manifest-unparseable]" in result.out
    assert "error[upgrade/crd-dropped]" not in result.out
