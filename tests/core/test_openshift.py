"""The `com.redhat.openshift.versions` annotation."""

import pytest

from olmtool.core.openshift import OpenShiftRelease, parse_openshift_versions


@pytest.mark.parametrize(
    ("text", "minors"),
    [
        ("v4.10", [10, 11, 12]),
        ("=v4.10", [10]),
        ("v4.9-v4.11", [9, 10, 11]),
        ("v4.11, v4.9", [9, 10, 11, 12]),
    ],
)
def test_the_releases_that_a_range_selects(text, minors):
    versions = parse_openshift_versions(text)
    assert [m for m in range(8, 13) if versions.includes(OpenShiftRelease(4, m))] == minors


@pytest.mark.parametrize("text", ["", "v4", ">=v4.10", "v4.12-v4.10", "v4.10-", "=v4.9,v4.10"])
def test_malformed_ranges(text):
    assert parse_openshift_versions(text) is None
