"""Files as editors, Windows and git leave them give the clean result, or name the cause.

A bundle's own files are in tests/rules/test_saved_forms.py.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

from olmtool.bundle.write.dockerfile import added_instructions, label_keys
from olmtool.core.tree import read_file
from olmtool.core.yaml.writer import dump_yaml
from tests.support.bundles import PACKAGE, Draft, crd, kettle
from tests.support.catalogs import CatalogDraft
from tests.support.cli import olmtool, olmtool_process

DEPLOY = Path(__file__).parents[2] / "examples/greeter-operator/deploy"
BASE = "config/manifests/bases/greeter.clusterserviceversion.yaml"
CATALOG = "catalog/beacon/catalog.yaml"
CI = f"operators/{PACKAGE}/ci.yaml"

GENERATE = "generate bundle --version 1.0.0 --stdout --patch patch.yaml --description-file about.md"
DIFF = "diff old.yaml new.yaml --resources mine.yaml --no-cache"
READERS = {
    "deploy/operator.yaml": GENERATE,
    "olmtool.yaml": GENERATE,
    "PROJECT": GENERATE,
    "patch.yaml": GENERATE,
    "about.md": GENERATE,
    BASE: GENERATE,
    "new.yaml": DIFF,
    "mine.yaml": DIFF,
    "template.yaml": "graph template.yaml",
}
EDITORS = {
    CATALOG: "catalog remove catalog 1.1.0",
    "template.yaml": f"catalog add template.yaml operators/{PACKAGE}/1.2.0 --image example.com/b:2",
    BASE: "generate kustomize manifests --from-crds deploy/crd.yaml",
}


def as_json(text):
    return "".join(json.dumps(each, indent="\t") + "\n" for each in yaml.safe_load_all(text))


def crlf(text):
    return text.replace("\n", "\r\n")


TEXT_FORMS = {
    "crlf": lambda text: crlf(text).encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "one-crlf": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: crlf(text).encode("utf-16"),
}
YAML_FORMS = {
    "json": lambda text: crlf(as_json(text)).encode(),
    "empty-documents": lambda text: f"---\n# Licence\n---\n{text}---\n# End\n".encode(),
    "markers": lambda text: f"%YAML 1.1\n---\n{text}...\n".encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
}
FORMS = TEXT_FORMS | YAML_FORMS


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    root = tmp_path / "My files (2)" / "thé-茶"
    shutil.copytree(DEPLOY, root / "deploy")
    monkeypatch.chdir(root)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    Draft().write(Path(CI).with_name("1.2.0"))
    files = {
        "olmtool.yaml": "version: 1\ninput: deploy\n",
        "PROJECT": "projectName: greeter\nversion: '3'\n",
        "patch.yaml": "spec:\n  maturity: beta\n",
        "about.md": "Greets the café.\n\nAnd more.\n",
        "icon.svg": "<svg/>\n",
        BASE: "# Ours\napiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\n"
        "metadata:\n  name: greeter.v0.0.0\nspec:\n  displayName: Café  # as sold\n",
        "old.yaml": dump_yaml(crd()),
        "new.yaml": dump_yaml(crd()).replace("minimum: 1", "minimum: 3"),
        "mine.yaml": dump_yaml(kettle()),
        "template.yaml": "# Ours\nschema: olm.semver\nstable:  # as sold\n  bundles:\n"
        f"  - image: example.com/{PACKAGE}-bundle:v1.0.0\n",
        CATALOG: "# Ours\n" + CatalogDraft().as_yaml().replace("entries:", "entries:  # as sold"),
        CI: "updateGraph: semver-mode\n",
    }
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(text.encode())


def run(command):
    return olmtool(*command.split())


def without_places(result):
    """Lines and their excerpts rightly differ between forms."""
    return result.code, re.sub(r"(?m)^ *(-->|\d* \|).*\n|:\d+(:\d+)?", "", result.out)


@pytest.mark.parametrize("path", READERS)
def test_every_form_gives_the_clean_result(path):
    clean, original = run(READERS[path]), Path(path).read_bytes()
    assert clean.code != 2 and clean.out, clean.err
    for name, form in (TEXT_FORMS if path.endswith(".md") else FORMS).items():
        Path(path).write_bytes(form(original.decode()))
        assert without_places(run(READERS[path])) == without_places(clean), name


@pytest.mark.parametrize("path", [*READERS, CATALOG])
def test_what_is_not_the_text_is_named(path):
    shared = shutil.copy(path, Path.cwd().parent)
    causes = {
        "not valid UTF-8": Path(path).read_bytes() + "# café\n".encode("latin-1"),
        "a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
        "link that git checked out as text": os.path.relpath(shared, Path(path).parent).encode(),
    }
    for cause, content in causes.items():
        Path(path).write_bytes(content)
        result = run(READERS.get(path, "validate catalog"))
        assert result.code != 0 and cause in result.out + result.err, cause


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("path", EDITORS)
def test_an_edit_keeps_the_form_and_every_comment(path, form):
    original = Path(path).read_bytes()
    assert run(EDITORS[path]).code == 0
    clean = read_file(path)
    assert clean.content != original
    Path(path).write_bytes(FORMS[form](original.decode()))
    before = read_file(path)
    assert run(EDITORS[path]).code == 0
    after = read_file(path)
    assert [node.value for node in after.documents] == [node.value for node in clean.documents]
    line_end = "\r\n" if form in ("crlf", "utf-16", "json") else "\n"
    assert set(re.findall("\r\n?|\n", after.content.decode())) == {line_end}
    assert after.content.startswith(b"\xef\xbb\xbf") == (form == "bom")
    own = r"#[^\r\n]*|%YAML|(?<=\n)\.\.\.|\A\{\s+"
    assert re.findall(own, after.text) == re.findall(own, before.text)


def test_an_edit_drops_the_byte_order_mark_that_would_hide_json_from_opm():
    Path(CATALOG).write_text(CatalogDraft().as_json(), encoding="utf-8-sig")
    assert run(EDITORS[CATALOG]).code == 0
    assert run("validate catalog").code == 0


@pytest.mark.parametrize(
    ("name", "is_mentioned"),
    [
        (".DS_Store", False),
        ("._operator.yaml", False),
        (".#operator.yaml", False),
        (".operator.yaml.swp", False),
        ("Thumbs.db", False),
        ("operator.yaml:Zone.Identifier", False),
        ("operator.yaml~", True),
        ("operator.yaml.orig", True),
        ("operator.yaml.bak", True),
        ("#operator.yaml#", True),
    ],
)
def test_what_lies_beside_the_manifests_stays_out_of_the_bundle(name, is_mentioned):
    clean = run(GENERATE)
    deleted_since = b"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: old}\n"
    Path("deploy", name).write_bytes(deleted_since if is_mentioned else b"\0\5\x16\7\xff")
    result = run(GENERATE)
    assert (result.code, result.out) == (0, clean.out)
    assert (name in result.err) == is_mentioned


@pytest.mark.parametrize(
    ("path", "content", "command", "cause"),
    [
        ("about.md", b"\n", GENERATE, "description file is empty"),
        ("icon.svg", b"\n<!DOCTYPE html><a><svg >", f"{GENERATE} --icon icon.svg", "a web page"),
        (CI, "reviewers: [a]\n".encode("utf-16"), "validate . --select pipeline", "as UTF-16"),
        ("catalog/.indexignore", b"a.txt\rREADME.md\r", "validate catalog", "CRLF line ends"),
    ],
)
def test_a_file_that_cannot_serve_is_named(path, content, command, cause):
    Path("catalog/README.md").write_text("Read me.\n")
    Path(path).write_bytes(content)
    result = run(command)
    assert cause in result.out + result.err


def test_a_narrow_locale_gives_no_traceback():
    Path("catalog/茶.md").write_text("Read me.\n")
    result = olmtool_process("validate", "catalog", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (result.code, result.err) == (1, "")
    assert r"\u8336.md" in result.out


def test_a_dockerfile_is_read_as_a_builder_reads_it():
    text = (
        'from scratch\n  label a=1 \\\n# why\n  "b"="x c=2" \\\n  d=3\nLABEL old e=4\nuser 1001 \n'
        "COPY bundle/manifests \\\n  /manifests/\n"
    )
    assert label_keys(text) == ["a", "b", "d", "old"]
    assert added_instructions(text) == ["USER 1001"]
