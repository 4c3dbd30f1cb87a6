import json

import pytest

from olmtool.bundle.properties import declared_properties, max_openshift_version
from tests.support.bundles import Draft


def bundle_with(in_file, in_annotation="[]"):
    draft = Draft()
    draft.put("metadata/properties.yaml", {"properties": in_file})
    draft.csv_annotations["olm.properties"] = in_annotation
    return draft.load()


def maximum(value):
    return {"type": "olm.maxOpenShiftVersion", "value": value}


def test_both_places_are_read_in_order():
    bundle = bundle_with([{"type": "a", "value": {"b": 1}}], '[{"type": "c", "value": 4.10}]')

    found = [(p.type, p.value.value, p.literal) for p in declared_properties(bundle)]

    assert found == [("a", {"b": 1}, ""), ("c", 4.1, "4.10")]


@pytest.mark.parametrize("annotation", ["", "[", '{"type": "a"}', "[7, null, {}]", ["a"]])
def test_what_is_malformed_is_left_out(annotation):
    assert declared_properties(bundle_with(["a", {"value": 1}], annotation)) == []


@pytest.mark.parametrize(
    ("in_file", "in_annotation", "expected"),
    [
        ([], [], None),
        (["4.10"], [], (4, 10)),
        ([], [4.10], (4, 1)),
        (["4.16"], ["4.16"], (4, 16)),
        (["4.16"], ["4.17"], None),
        (["4.16.1"], [], None),
    ],
)
def test_the_highest_openshift_is_the_one_that_olm_reads(in_file, in_annotation, expected):
    bundle = bundle_with(list(map(maximum, in_file)), json.dumps(list(map(maximum, in_annotation))))
    assert max_openshift_version(bundle) == expected
