"""The real API server confirms the witnesses for CRDs that changed between published releases."""

import json
import random
from collections import Counter
from typing import NamedTuple

import pytest

from olmtool.core.document import SourceFile
from olmtool.crd.compare import compare_schemas
from olmtool.crd.model import Crd
from olmtool.crd.witness import find_witness
from tests.support.outside import FULL, unpacked
from tests.support.witnesses import install_all, installable, refutation

SAMPLE = 90
BATCH = 50
PROVABLE = ("type-changed", "property-removed", "required-added", "enum-narrowed")
PROVABLE += ("bound-tightened",)


class Case(NamedTuple):
    file: str
    old: Crd
    new: Crd
    version: str
    findings: list
    """Each change, with its witness."""

    @property
    def verified(self):
        return [(change, witness) for change, witness in self.findings if witness.verified]


def read_crd(name):
    content = (unpacked("hub") / "operators" / name).read_bytes()
    return Crd(SourceFile(name, content).root)


@pytest.fixture(scope="module")
def cases():
    lines = (unpacked("recorded") / "crd-pairs.jsonl").read_text().splitlines()
    found = []
    for row in map(json.loads, lines if FULL else random.Random(5).sample(lines, SAMPLE)):
        old, new = read_crd(row["old"]), read_crd(row["new"])
        for before in old.versions:
            if after := new.version(before.name):
                changes = compare_schemas(before.schema.mapping, after.schema.mapping)
                findings = [(c, find_witness(old, new, before.name, c)) for c in changes]
                found.append(Case(row["new"], old, new, before.name, findings))
    return found


def test_nine_in_ten_plain_breaks_have_a_verified_witness(cases):
    findings = [finding for case in cases for finding in case.findings]
    total = Counter(change.rule for change, _ in findings)
    proven = Counter(change.rule for change, witness in findings if witness.verified)
    print({rule: f"{proven[rule]} of {count}" for rule, count in total.items()})
    rules = [f"crd/{rule}" for rule in PROVABLE]
    assert sum(proven[rule] for rule in rules) >= 0.9 * sum(total[rule] for rule in rules) > 0


def test_the_server_refutes_no_verified_witness(apiserver, cases):
    proven = [case for case in cases if case.verified]
    confirmed, refuted, refused = 0, [], {}
    for start in range(0, len(proven), BATCH):
        batch = [
            (
                case,
                installable(case.old, case.version, f"old{number}.witness.example.com"),
                installable(case.new, case.version, f"new{number}.witness.example.com"),
            )
            for number, case in enumerate(proven[start : start + BATCH], start)
        ]
        refused |= install_all(apiserver, [manifest for _, *pair in batch for manifest in pair])
        for case, old, new in batch:
            if old["metadata"]["name"] in refused or new["metadata"]["name"] in refused:
                continue
            for change, witness in case.verified:
                if reason := refutation(apiserver, old, new, case.new, change, witness):
                    refuted.append((case.file, change.message, witness.resource, reason))
                else:
                    confirmed += 1

    expected = sum(len(case.verified) for case in proven)
    print(f"{len(proven)} CRD versions; {confirmed} of {expected} confirmed; refused: {refused}")
    assert refuted == []
    assert confirmed == expected > 0
