"""`olmtool graph` against the hops that the real resolvers of OLM v0 and v1 chose."""

import json

from tests.support.channels import write_catalog
from tests.support.cli import olmtool
from tests.support.outside import FULL, require_data


def test_recorded_hops_are_reproduced(tmp_path):
    rows = [json.loads(line) for line in require_data("hops.jsonl").read_text().splitlines()]
    if not FULL:
        rows = rows[:14] + rows[14::4]  # the worked examples, and a quarter of the random graphs
    recorded, found = {}, {}
    for row in rows:
        entries = [e | {"deprecated": e["name"] in row["deprecated"]} for e in row["entries"]]
        catalog = write_catalog(tmp_path / f"{row['id']}.json", {"stable": entries})
        for start in row["starts"]:
            stated = f"{start['name']}={start['version']}"
            result = olmtool("graph", catalog, "--from", stated, "--format", "json")
            assert result.code == 0, result.err
            for olm in ("v0", "v1"):
                hop = next(hop for hop in result.json["hops"] if hop["olm"] == olm)
                recorded[row["id"], stated, olm] = start["name"], start[olm]
                found[row["id"], stated, olm] = hop["from"], "error" if hop["error"] else hop["to"]
    assert found == recorded
    assert len(found) == 5352 if FULL else len(found) > 1000
    assert any(row.get("opmServes") is False for row in rows)
