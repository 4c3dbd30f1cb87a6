import json

from olmtool.catalog.write import catalog_text
from olmtool.core.document import SourceFile


def test_objects_come_in_opms_order():
    expected = [
        {"schema": "olm.package", "name": "a", "defaultChannel": "stable"},
        {"schema": "olm.channel", "name": "stable", "package": "a", "entries": []},
        {"schema": "olm.bundle", "name": "a.v1.10.0", "package": "a", "image": ""},
        {"schema": "olm.bundle", "name": "a.v1.9.0", "package": "a", "image": ""},
        {"schema": "z.note", "package": "a"},
        {"schema": "olm.deprecations", "package": "a", "entries": []},
        {"schema": "olm.package", "name": "b", "defaultChannel": "stable"},
        {"schema": "a.note"},
    ]
    for format in ("json", "yaml"):
        written = SourceFile("catalog", catalog_text(reversed(expected), format).encode())
        assert [node.value for node in written.documents] == expected


def test_known_fields_lead_and_unknown_ones_are_kept():
    entry = {"note": "mine", "skips": [], "replaces": "", "Name": "a.v1"}
    channel = {"entries": [entry], "package": "a", "name": "stable", "schema": "olm.channel"}
    written = json.loads(catalog_text([channel], "json"))
    assert list(written) == ["schema", "name", "package", "entries"]
    assert list(written["entries"][0].items()) == [("name", "a.v1"), ("note", "mine")]


def test_numbers_are_spelt_as_go_spells_them_and_text_is_left_alone():
    text = catalog_text([{"schema": "x", "v": [1e-5, 1e-7, 2**63, '" 1e-05 <\u2028']}], "json")
    assert [line.strip(" ,") for line in text.splitlines()[3:7]] == [
        "0.00001",
        "1e-7",
        "9223372036854776000",
        '"\\" 1e-05 <\\u2028"',
    ]
