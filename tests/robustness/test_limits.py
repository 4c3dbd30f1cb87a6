"""Input past a limit is refused with a message, whichever way it comes in."""

import json
import os
import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest

from olmtool.catalog.hub_config import HubConfig
from olmtool.core import limits, tree
from olmtool.core.document import SourceFile
from olmtool.core.errors import ProgramError
from olmtool.core.programs import run_program
from olmtool.oci.layout import save
from olmtool.oci.unpack import read_files
from tests.support.bundles import CRD_FILE, Draft
from tests.support.catalogs import CatalogDraft
from tests.support.cli import olmtool
from tests.support.hubs import commit_all, git, isolate_git
from tests.support.layers import image_with
from tests.support.outside import REPOSITORY

GENERATE = "generate bundle --package greeter -v 1.0.0 --output-dir out"
HEAD = "schema: olm.package\nkind: ConfigMap\n"
BRACKETS = 200_000


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    isolate_git(tmp_path, monkeypatch)
    monkeypatch.chdir(tmp_path)
    Draft().write(Path("bundle"))
    CatalogDraft().write(Path("catalog"))
    shutil.copytree(REPOSITORY / "examples/greeter-operator/deploy", "deploy")


def refused(line, because, **options):
    result = olmtool(*line.split(), **options)
    said = result.out + result.err
    assert result.code in (1, 2) and because in said and "help:" in said, said[:2000]


def aliases(leaf, levels):
    rows = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(levels))
    return f"{HEAD}a0: &a0 {leaf}\n{''.join(rows)}"


CONTENTS = {
    "alias bomb": (aliases("x", 9), "aliases expand"),
    "long string": (aliases("x" * 100_000, 3), "aliases expand"),
    "tiny file": (aliases("x", 5), "aliases expand"),
    "anchor in itself": (f"{HEAD}a: &a [*a]", "no finished anchor"),
    "YAML brackets": (f"{HEAD}a: {'[' * BRACKETS}", "nested more than"),
    "YAML dashes": (f"{HEAD}a:\n{'- ' * BRACKETS}x", "nested more than"),
    "JSON brackets": (f'{{"schema": "olm.package", "a": {"[" * BRACKETS}', "nested more than"),
    "many values": (f"{HEAD}a: [{',' * limits.MAX_FILE_VALUES}]", "lines and values"),
}
ROUTES = {
    "manifest": ("bundle/manifests/x.yaml", "validate bundle"),
    "catalog": ("catalog/beacon/x.yaml", "validate catalog"),
    "template": ("x.yaml", "catalog render x.yaml"),
    "config": ("olmtool.yaml", "validate bundle"),
    "baseline": ("x.json", "validate bundle --baseline x.json"),
    "patch": ("x.yaml", f"{GENERATE} --input deploy --patch x.yaml"),
    "input": ("deploy/x.yaml", f"{GENERATE} --input deploy"),
}


@pytest.fixture(params=CONTENTS)
def excess(request):
    return CONTENTS[request.param]


@pytest.mark.parametrize("route", ROUTES)
def test_a_file(route, excess):
    path, line = ROUTES[route]
    Path(path).write_text(excess[0])
    refused(line, excess[1])


@pytest.mark.parametrize("line", ["catalog render -", GENERATE])
def test_standard_input(line, excess):
    refused(line, excess[1], stdin=excess[0])


def test_a_file_in_git_or_in_an_image(excess):
    draft = Draft()
    draft.put("manifests/x.yaml", excess[0])
    commit_all(draft.write(Path("bundle")).parent)
    save(image_with(draft.contents(), run={"Labels": draft.annotations}), Path("image"), [])
    refused("validate git:HEAD:bundle", excess[1])
    refused("validate oci:image", excess[1])


def too_large(path):
    with path.open("wb") as stream:
        stream.truncate(limits.MAX_FILE_BYTES + 1)


def terminal(path):
    """A device of the test's own, which lasts for as long as the other end is held."""
    master, slave = os.openpty()
    path.symlink_to(os.ttyname(slave))
    os.close(slave)
    return os.fdopen(master)


SPECIAL = {
    "too large": (too_large, "larger than"),
    "FIFO": (os.mkfifo, "not a regular file"),
    "device": (terminal, "not a regular file"),
    "link to itself": (lambda path: path.symlink_to(path.name), "symbolic links"),
}


@pytest.mark.parametrize("kind", SPECIAL)
@pytest.mark.parametrize("route", ["manifest", "catalog", "patch", "input"])
def test_what_is_no_ordinary_file(route, kind):
    (path, line), (make, because) = ROUTES[route], SPECIAL[kind]
    with make(Path(path)) or nullcontext():
        refused(line, because)


def test_an_output_that_is_no_ordinary_file_is_not_replaced():
    os.mkfifo("pipe")
    Path("Dockerfile").symlink_to("pipe")
    refused(f"{GENERATE} --input deploy --dockerfile Dockerfile", "not a regular file")
    assert Path("pipe").is_fifo() and not Path("out").exists()


WALKS = {
    "validate catalog": "catalog",
    f"{GENERATE} --input deploy": "deploy",
    "bundle build bundle --no-validate -o image": "bundle/manifests",
    "diff bundle bundle --resources deploy": "deploy",
}


@pytest.mark.parametrize("line", WALKS)
def test_links_that_fan_out(line, monkeypatch):
    monkeypatch.setattr(tree, "MAX_WAYS_TO_A_FOLDER", 20)
    for level in range(30):
        Path(f"fan/{level}").mkdir(parents=True)
        for name in "ab":
            Path(f"fan/{level}/{name}").symlink_to(f"../{level + 1}")
    Path("fan/30").mkdir()
    Path(WALKS[line], "fan").symlink_to(Path("fan/0").resolve())
    refused(line, "links lead to")


@pytest.mark.parametrize("line", WALKS)
def test_deep_folders(line):
    Path(WALKS[line], *"d" * (limits.MAX_NESTING + 1)).mkdir(parents=True)
    refused(line, "folders are nested")


@pytest.mark.parametrize(
    ("levels", "names", "because"), [(10, "abcdefghij", "printed more than"), (130, "a", "nested")]
)
def test_git_trees_that_repeat_each_other(monkeypatch, levels, names, because):
    monkeypatch.setattr("olmtool.sources.git.MAX_GIT_LISTING_BYTES", 2**20)
    commit_all(Path())
    top = git(".", "rev-parse", "HEAD:catalog")
    for _ in range(levels):
        rows = "".join(f"040000 tree {top}\t{name}\n" for name in names)
        top = subprocess.check_output(["git", "mktree"], input=rows, text=True).strip()
    refused(f"validate git:{git('.', 'commit-tree', top, '-m', 'Repeat')}:.", because)


def test_a_program_that_never_stops_printing():
    with pytest.raises(ProgramError, match="printed more than 1 MiB"):
        run_program(["yes"], if_missing="", if_failed="", at_most=2**20)


def test_an_image_near_its_limit_is_read_whole(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 30)
    files = {f"w/{name}": name.encode() * 10 for name in "abc"}
    assert read_files(image_with(files), ["w"]) == files


def test_nesting_inside_an_annotation():
    draft = Draft()
    draft.csv_annotations["olm.properties"] = f'[{{"type": "x", "value": {"[" * 600}{"]" * 600}}}]'
    result = olmtool("catalog", "render", draft.write(Path("deep")), "--format", "yaml")

    assert "nested more than 128 levels" in result.err and "type: x" not in result.out


def test_a_patch_that_copies_a_value_into_itself():
    copies = ({"op": "copy", "from": "/spec", "path": f"/spec/a{n}"} for n in range(40))
    Path("x.json").write_text(json.dumps(list(copies)))
    refused(f"{GENERATE} --input deploy --patch x.json", "makes the CSV larger")


def chain(count, *fields):
    rows = (
        f"type T{n} struct {{ {'; '.join(f'{field} T{n + 1}' for field in fields)} }}\n"
        for n in range(count)
    )
    return f"{''.join(rows)}type T{count} int"


GO = {
    "structs": (f"type T0 {'struct { A ' * 1000}int{'}' * 1000}", "nested more than"),
    "chain": (chain(1100, "A"), "nested more than"),
    "doubling": (chain(40, "A", "B"), "fields below it"),
    "brackets": (f"var a = {'(' * BRACKETS}", "not valid Go"),
}


@pytest.mark.parametrize("kind", GO)
def test_go_types(monkeypatch, kind):
    monkeypatch.setattr("olmtool.sources.descriptors.from_go.MAX_GO_FIELDS", 2000)
    resource = {"group": "a", "domain": "io", "version": "v1", "kind": "T0", "api": {"a": 1}}
    Path("PROJECT").write_text(json.dumps({"version": "3", "resources": [resource]}))
    Path("api").mkdir()
    Path("api/types.go").write_text(f"// +groupName=a.io\npackage v1\n{GO[kind][0]}\n")
    refused("generate kustomize manifests --package a -q", GO[kind][1])


def numbers(rule):
    shape = {"type": "array", "maxItems": 5000, "items": {"type": "integer"}}
    return {**shape, "default": list(range(5000)), "x-kubernetes-validations": [{"rule": rule}]}


def text(pattern, length):
    return {"type": "string", "pattern": pattern, "default": "a" * length}


COSTLY = {
    "backtracking": (text("^(a+)+b", 50_000), "must match"),
    "large pattern": (text("(?:a?){1000}" * 50 + "b", 50_000), "could take too long"),
    "loop over self": (numbers("self.all(a, self == self)"), "could take too long"),
    "nested loops": (numbers("self.all(a, self.all(b, self.all(c, a + b >= -c)))"), "budget"),
    "doubling type": (numbers(f"[1]{'.map(x, {x: x})' * 26}.size() > 0"), "too large"),
    "brackets": (numbers(f"{'(' * 20_000}true{')' * 20_000}"), "skipped"),
    "open quotes": (numbers("'" + r"\'" * 40_000), "crd/cel-invalid"),
}


@pytest.mark.parametrize("kind", COSTLY)
def test_a_costly_schema_is_judged_or_said_to_be_skipped(kind):
    draft = Draft()
    draft.spec_schema["properties"]["costly"], said = COSTLY[kind]
    draft.put(CRD_FILE, json.dumps(draft.crd))
    assert said in olmtool("validate", "--verbose", draft.write(Path("bundle"))).out


def test_a_hubs_pattern_that_would_backtrack():
    tests = [{"name": "check", "ignore_operators": ["(a+)+$", "(?!a)(b)+"]}]
    config = HubConfig(SourceFile("config.yaml", json.dumps({"tests": tests}).encode()))
    names = ("a" * 60, "a" * 60 + "-", "b", "ca")
    assert [config.exempts(name, "check") for name in names] == [True, False, True, False]


def test_an_ignore_pattern_that_would_backtrack():
    Path("catalog/.indexignore").write_text(f"{'*a' * 20}b\n")
    Path("catalog", "a" * 60 + "b").write_text("ignored")
    Path("catalog", "a" * 60).write_text("read")
    [finding] = olmtool("validate", "catalog", "--format=json").json["findings"]
    assert "aab" not in finding["message"] and "a" * 60 in finding["message"]


def test_an_edit_among_many_equal_lines():
    path = Path("catalog/beacon/catalog.yaml")
    path.write_text(path.read_text().replace("\n", "\n" * 50_000, 1))
    assert olmtool("catalog", "init", "catalog", "beacon", "--description=Lights").code == 0
    assert "description: Lights" in path.read_text()


def test_an_edit_does_not_replace_a_file_that_could_not_be_read():
    Path("catalog/beacon/catalog.yaml").write_text(content := CONTENTS["anchor in itself"][0])
    refused("catalog init catalog beacon", "no finished anchor")
    assert Path("catalog/beacon/catalog.yaml").read_text() == content
