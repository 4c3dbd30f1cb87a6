"""`olmtool diff` against published upgrade edges that are known to break."""

import json

from tests.support.cli import olmtool
from tests.support.outside import FULL, unpacked


def test_every_recorded_fault_is_found():
    lines = (unpacked("recorded") / "broken-hops.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    assert len(rows) == 48
    if not FULL:  # the few faults of CRDs, and a sixth of the others
        rows = [row for n, row in enumerate(rows) if row["rule"].startswith("crd/") or n % 6 == 0]
    operators = unpacked("hub") / "operators"
    missed = []
    for row in rows:
        result = olmtool("diff", operators / row["old"], operators / row["new"], "--format", "json")
        assert result.code in (0, 1), result.err
        if row["rule"] not in result.rules:
            missed.append(row)
    assert missed == []
