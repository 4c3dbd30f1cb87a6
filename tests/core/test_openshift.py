"""The `com.redhat.openshift.versions` annotation."""

import pytest

from olmtool.core.openshift import OpenShiftRelease, kubernetes_version, parse_openshift_versions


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


@pytest.mark.parametrize(
    ("release", "kubernetes"),
    [((3, 11), 11), ((4, 2), 14), ((4, 3), 16), ((4, 9), 22), ((4, 20), 33), ((5, 0), 36)],
)
def test_the_kubernetes_of_a_release(release, kubernetes):
    assert str(kubernetes_version(OpenShiftRelease(*release))) == f"1.{kubernetes}.0"
