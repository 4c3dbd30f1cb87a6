"""Silence means safe: what the old CRD keeps, a CRD with no reported change keeps whole."""

import json
import random
import time
from typing import NamedTuple

import pytest

from olmtool.crd.admission import admit, validate_value
from olmtool.crd.compare import compare_schemas
from olmtool.crd.values import EMBEDDED, children
from tests.support.agreement import as_crd, crd_with, thing
from tests.support.outside import FULL
from tests.support.resources import ResourceGenerator
from tests.support.schema_changes import ROWS, record, root

MUTATIONS, SENT = (20_000, 300) if FULL else (2000, 60)
VALUES_EACH = 12


class Case(NamedTuple):
    old: dict
    new: dict
    values: list
    """Values of `spec`, as the old CRD stores them."""


def nodes(schema):
    yield schema
    parts = [*schema.get("properties", {}).values()]
    for part in (*parts, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(part, dict):
            yield from nodes(part)


SCHEMAS = [schema for row in ROWS for schema in (row.old, row.new)]
NODES = [node for schema in SCHEMAS for node in nodes(schema)]


def mutated(schema, chance):
    """Drop or nudge a keyword, or take one or the whole node from elsewhere in the table."""
    schema = json.loads(json.dumps(schema))
    for _ in range(chance.randint(1, 2)):
        node = chance.choice(list(nodes(schema))[1:] or [schema])
        keywords, move = [keyword for keyword in node if keyword != "type"], chance.random()
        if move < 0.35 and keywords:
            keyword = chance.choice(keywords)
            if type(node[keyword]) is int and move < 0.25:
                node[keyword] = max(1, node[keyword] + chance.choice([-1, 1]))
            else:
                del node[keyword]
        elif move < 0.85:
            donor = chance.choice([n for n in NODES if n.get("type") == node.get("type")])
            if extra := [keyword for keyword in donor if keyword != "type"]:
                keyword = chance.choice(extra)
                node[keyword] = json.loads(json.dumps(donor[keyword]))
        elif node is not schema:
            node.clear()
            node.update(json.loads(json.dumps(chance.choice(NODES))))
    return schema


def is_whole(before, after):
    """Defaults may add to a value, but nothing may go or change."""
    if isinstance(before, dict) and isinstance(after, dict):
        return all(key in after and is_whole(part, after[key]) for key, part in before.items())
    if isinstance(before, list) and isinstance(after, list):
        return len(before) == len(after) and all(map(is_whole, before, after))
    return before == after


def admissions(schema, values):
    manifest = crd_with("local", schema)
    crd = as_crd(manifest)
    return [admit(crd, "v1", thing(manifest, spec=value)) for value in values]


def has_list_for_text(schema, value):
    """The server lets a list pass for a string that has a format. No operator could read it."""
    if isinstance(value, list) and schema.get("type") == "string":
        return True
    return any(has_list_for_text(child, part) for _, child, part in children(schema, value))


def kept_values(schema, generator):
    values = [generator.value(schema) for _ in range(VALUES_EACH)]
    values[::2] = [generator.with_fault(schema, value) for value in values[::2]]
    kept = [a.object["spec"] for a in admissions(schema, values) if a.admitted and not a.undecided]
    kept = [value for value in kept if not has_list_for_text(schema, value)]
    return list({json.dumps(value, sort_keys=True): value for value in kept}.values())


def is_plausible(schema):
    """Not one of the two kinds of invalid CRD that `admit` would misjudge."""
    if any(node.get(EMBEDDED) and "additionalProperties" in node for node in nodes(schema)):
        return False
    defaulted = [node for node in nodes(schema) if "default" in node]
    return not any(validate_value(node, node["default"]) for node in defaulted)


@pytest.fixture(scope="module")
def safe_cases():
    chance, generator = random.Random(5), ResourceGenerator(5)
    pairs = [(row.old, row.new) for row in ROWS]
    for _ in range(MUTATIONS):
        old = chance.choice(SCHEMAS)
        pair = (old, mutated(old, chance))
        pairs.append(pair if chance.random() < 0.5 else pair[::-1])
    distinct = {json.dumps(pair, sort_keys=True): pair for pair in pairs if pair[0] != pair[1]}
    return [
        Case(old, new, kept_values(old, generator))
        for old, new in distinct.values()
        if not compare_schemas(root(old), root(new)) and all(map(is_plausible, (old, new)))
    ]


def hurt_values(case):
    outcomes = zip(case.values, admissions(case.new, case.values), strict=True)
    return [v for v, a in outcomes if not (a.admitted and is_whole(v, a.object["spec"]))]


def test_our_own_admission_keeps_every_value(safe_cases):
    print(len(safe_cases), "safe changes,", sum(len(c.values) for c in safe_cases), "values")
    assert sum(bool(case.values) for case in safe_cases) > 300
    assert [(c.old, c.new, hurt) for c in safe_cases if (hurt := hurt_values(c))] == []


def test_the_same_search_finds_the_harm_in_unsafe_changes():
    generator = ResourceGenerator(5)
    unsafe = [row for row in ROWS if row.effect in ("rejects", "loses")]
    cases = [Case(row.old, row.new, kept_values(row.old, generator)) for row in unsafe]
    assert sum(bool(hurt_values(case)) for case in cases) > len(cases) / 2


def is_valid_crd(server, case):
    both = crd_with("compare-trial", record({"old": case.old, "new": case.new}))
    return server.dry_run_crd(both).ok


def test_the_api_server_keeps_every_value(apiserver, safe_cases):
    """Each change is a field of one pair of CRDs, since a new CRD takes seconds to serve."""
    shuffled = random.Random(5).sample(safe_cases, len(safe_cases))
    valid = (case for case in shuffled if case.values and is_valid_crd(apiserver, case))
    cases = {f"case{number}": case for number, case in zip(range(SENT), valid, strict=False)}
    old = crd_with("compare-old", record({name: case.old for name, case in cases.items()}))
    new = crd_with("compare-new", record({name: case.new for name, case in cases.items()}))
    assert [apiserver.create_crd(crd).message for crd in (old, new)] == ["", ""]
    time.sleep(5)  # Until then, the server holds each request for two seconds.
    for turn in range(VALUES_EACH):
        spec = {name: case.values[turn % len(case.values)] for name, case in cases.items()}
        before = apiserver.dry_run(old, thing(old, spec=spec))
        assert before.message == ""
        after = apiserver.dry_run(new, thing(new, spec=before.body["spec"]))
        assert after.message == ""
        kept = after.body["spec"]
        hurt = [n for n, value in before.body["spec"].items() if not is_whole(value, kept[n])]
        assert [cases[name] for name in hurt] == []
    print(len(cases), "safe changes,", sum(len(case.values) for case in cases.values()), "values")
    assert len(cases) == SENT
    apiserver.delete_crds([old, new])
