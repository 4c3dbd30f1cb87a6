import json
import re
import subprocess

import pytest

from olmtool.catalog.load import catalog_paths, load_catalog
from olmtool.core.tree import MemoryTree
from tests.support.catalogs import V3, CatalogDraft, refusals
from tests.support.outside import require_program

PATHS = ["a.md", "a/b.md", "a/c.yaml", "a/objects/d.yaml", "b/a/e.json", "b/objects"]
IGNORED = [
    ({}, []),
    ({"": "# a.md\n\n  *.md \r\n"}, ["a.md", "a/b.md"]),
    ({"": "/a.md"}, ["a.md"]),
    ({"": "a"}, ["a/b.md", "a/c.yaml", "a/objects/d.yaml", "b/a/e.json"]),
    ({"": "objects/"}, ["a/objects/d.yaml"]),
    ({"": "a/*"}, ["a/b.md", "a/c.yaml", "a/objects/d.yaml"]),
    ({"": "/a/\n!c.yaml"}, ["a/b.md", "a/objects/d.yaml"]),
    ({"": "*\n!b/"}, ["a.md", "a/b.md", "a/c.yaml", "a/objects/d.yaml"]),
    (
        {"": "**/*\n!*.json\n!*.yaml\n**/objects/*.yaml"},
        ["a.md", "a/b.md", "a/objects/d.yaml", "b/objects"],
    ),
    ({"a/": "*.md\n/objects"}, ["a/b.md", "a/objects/d.yaml"]),
    ({"": "*.md", "a/": "!b.md"}, ["a.md"]),
    ({"": "[\n!\n[z-a]\nb\\\na.md"}, ["a.md"]),
    ({"": "\ufeffa.md\nb.md"}, ["a/b.md"]),
]


def draft_ignoring(patterns):
    draft = CatalogDraft()
    draft.files = {path: json.dumps({"schema": "example.file", "name": path}) for path in PATHS}
    draft.files |= {f"{folder}.indexignore": text for folder, text in patterns.items()}
    return draft


def tree_of(draft):
    return MemoryTree(draft.contents(), "catalog")


@pytest.mark.parametrize(("patterns", "ignored"), IGNORED)
def test_indexignore_excludes_files(patterns, ignored):
    assert set(catalog_paths(tree_of(draft_ignoring(patterns)))) == set(PATHS) - set(ignored)


@pytest.mark.parametrize(("patterns", "ignored"), IGNORED)
def test_opm_reads_the_same_files(patterns, ignored, tmp_path):
    command = [require_program("opm"), "render", draft_ignoring(patterns).write(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)

    assert set(re.findall(r'"name": "(.*)"', done.stdout)) == set(PATHS) - set(ignored)


def test_keys_match_in_any_case_and_are_still_found_at_their_lines():
    draft = CatalogDraft()
    text = re.sub(r"\w+(?=:\s)", lambda key: key[0].upper(), draft.as_yaml())
    draft.files = {"catalog": text}

    package = load_catalog(tree_of(draft)).packages["beacon"]

    assert package.definitions[0].value == draft.package
    assert package.channels[0].value == draft.channel
    assert str(package.bundles[-1].version) == "1.2.0"
    assert package.bundles[-1].node["name"].location.source_line == f"NAME: {V3}"


def test_every_faulty_file_is_named_at_its_line_in_one_run():
    draft = CatalogDraft()
    draft.package["description"] = ["a list"]
    draft.objects.remove(draft.bundle)
    draft.files["beacon/new.yaml"] = draft.as_yaml([draft.bundle]).replace("package:", "\tpackage:")
    draft.files["README.md"] = "# Beacon\n\nOur catalog.\n"

    findings = refusals(load_catalog(tree_of(draft)))

    assert [(f.rule, f.location.path, f.location.line) for f in findings] == [
        ("catalog/parse-failed", "catalog/README.md", 3),
        ("catalog/parse-failed", "catalog/beacon/catalog.yaml", 4),
        ("catalog/parse-failed", "catalog/beacon/new.yaml", 3),
    ]
