"""`olmtool validate` against what the real `opm serve` and the real resolvers did."""

import json

from tests.support.channels import write_catalog
from tests.support.cli import olmtool
from tests.support.outside import FULL, require_data, unpacked


def findings_of(catalog):
    result = olmtool("validate", catalog, "--format", "json")
    assert result.code in (0, 1), result.err
    return result.json["findings"]


def published(package, channel):
    findings = findings_of(unpacked("hub") / "catalogs" / "v4.20" / package)
    return [finding for finding in findings if f"`{channel}`" in finding["message"]]


def test_the_catalog_is_called_unavailable_exactly_when_opm_does_not_serve_it(tmp_path):
    rows = [json.loads(line) for line in require_data("hops.jsonl").read_text().splitlines()]
    if not FULL:
        rows = rows[:14] + rows[14::4]  # the worked examples, and a quarter of the random graphs
    unavailable = set()
    for row in rows:
        entries = [e | {"deprecated": e["name"] in row["deprecated"]} for e in row["entries"]]
        findings = findings_of(write_catalog(tmp_path / f"{row['id']}.json", {"stable": entries}))
        errors = (finding["message"] for finding in findings if finding["severity"] == "error")
        if any("the whole catalog would be unavailable" in message for message in errors):
            unavailable.add(row["id"])

    assert unavailable == {row["id"] for row in rows if row.get("opmServes") is False}
    assert 0 < len(unavailable) < len(rows)


def test_users_stranded_behind_a_skipped_release_are_found():
    findings = published("kubernaut-operator", "candidate-v1")

    [stranded] = [finding for finding in findings if finding["rule"] == "graph/stranded"]
    assert stranded["severity"] == "error"
    assert "under OLM v0," in stranded["message"]
    assert all(f"v{version}" in stranded["message"] for version in ("1.3.2", "1.3.3", "1.3.4"))


def test_a_split_between_the_olms_is_found():
    findings = published("dell-csm-operator", "stable")

    splits = [each["message"] for each in findings if each["rule"] == "graph/olm-divergence"]
    hop = "takes dell-csm-operator.v1.8.0 -> dell-csm-operator.v"
    assert any(f"v0 {hop}1.8.1" in split and f"v1 {hop}1.9.0" in split for split in splits)
