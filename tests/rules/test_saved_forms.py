"""A file as people save it gives the clean result, or a message that names the cause."""

import json
import random
import subprocess

import pytest
import yaml

from olmtool.core.yaml.writer import dump_yaml
from olmtool.rules.engine import check_bundle
from tests.rules.harness import findings_in
from tests.support.bundles import ANNOTATIONS_FILE, CRD_FILE, CSV_FILE, Draft
from tests.support.cli import olmtool
from tests.support.outside import FULL, require_program

FILES = (CSV_FILE, CRD_FILE, ANNOTATIONS_FILE)


def as_json(data, indent=2):
    return json.dumps(data, indent=indent, ensure_ascii=False)


def commented(data):
    return f"# Thé à la menthe\n{dump_yaml(data)}# Fin"


HARMLESS = {
    "crlf": lambda data: f"---\n{dump_yaml(data)}---\n".replace("\n", "\r\n"),
    "cr": lambda data: dump_yaml(data).replace("\n", "\r"),
    "bom": lambda data: f"\ufeff---\n{dump_yaml(data)}",
    "comments": commented,
    "json": as_json,
    "json-tabs-bom": lambda data: "\ufeff" + as_json(data, "\t"),
    "json-below-a-comment": lambda data: f"# A\n{as_json(data)}",
}
# Each with the words that name its cause.
HARMFUL = {
    "utf-16": (lambda data: dump_yaml(data).replace("\n", "\r\n").encode("utf-16"), "UTF-16"),
    "utf-16-bare": (lambda data: dump_yaml(data).encode("utf-16-le"), "UTF-16"),
    "utf-16-json": (lambda data: as_json(data).encode("utf-16"), "UTF-16"),
    "utf-32": (lambda data: dump_yaml(data).encode("utf-32"), "UTF-32"),
    "windows-1252": (lambda data: commented(data).encode("cp1252"), "not valid UTF-8"),
    "json-bom-escapes": (lambda data: "\ufeff" + as_json(data).replace("/", "\\/"), "order mark"),
    "json-trailing-comma": (lambda data: as_json(data)[:-2] + ",\n}", "strict JSON"),
    "flow": (lambda data: yaml.dump(data, default_flow_style=True), "strict JSON"),
    "comment-above-start": (lambda data: f"# Licence\n---\n{dump_yaml(data)}", "above this `---`"),
    "directive": (lambda data: f"%YAML 1.1\n---\n{dump_yaml(data)}", "above this `---`"),
}
FORMS = {**HARMLESS, **{name: save for name, (save, _) in HARMFUL.items()}}


def saved(path, save):
    draft = Draft()
    draft.spec["description"] = "Thé à la menthe\nCrème"
    draft.put(path, save(draft.files[path]))
    return draft


def findings(draft):
    return findings_in(check_bundle(draft.load()))


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("form", HARMLESS)
def test_a_harmless_form_is_clean(form, path):
    assert list(check_bundle(saved(path, HARMLESS[form]).load())) == []


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("form", HARMFUL)
def test_a_harmful_form_gives_one_error_that_names_the_cause(form, path):
    save, cause = HARMFUL[form]

    (finding,) = findings(saved(path, save))

    assert (finding.severity, finding.location.path) == ("error", f"bundle/{path}")
    assert cause in finding.message


def test_big_endian_utf_16_which_the_go_tools_survive_is_a_warning():
    draft = saved(CSV_FILE, lambda data: f"\ufeff{dump_yaml(data)}".encode("utf-16-be"))

    assert [(f.rule, f.severity) for f in findings(draft)] == [
        ("bundle/encoding-unsupported", "warning")
    ]


def test_an_escaped_slash_is_fine_in_a_json_manifest_but_not_in_the_annotations():
    def save(data):
        return as_json(data).replace("/", "\\/")

    assert findings(saved(CSV_FILE, save)) == []
    assert [f.rule for f in findings(saved(ANNOTATIONS_FILE, save))] == [
        "bundle/encoding-unsupported"
    ]


def peer_cases():
    """Every form, on one of the files."""
    rng, count = random.Random(6), len(FILES) if FULL else 1
    return [(form, path) for form in FORMS for path in rng.sample(FILES, count)]


@pytest.mark.parametrize(("form", "path"), peer_cases())
def test_operator_sdk_or_opm_fails_on_just_the_harmful_forms(form, path, tmp_path):
    saved(path, FORMS[form]).write(tmp_path)
    commands = (
        [require_program("operator-sdk"), "bundle", "validate", tmp_path],
        [require_program("opm"), "render", tmp_path],
    )

    fails = any(subprocess.run(command, capture_output=True).returncode for command in commands)

    assert fails == (form in HARMFUL)


def validate_with_config(save, directory, monkeypatch):
    """The bundle fails unless the file's waiver is read."""
    draft = Draft()
    draft.spec["displayName"] = ""
    draft.write(directory / "bundle")
    waiver = {"rule": "csv/required-field-missing", "reason": "Déjà publié, see a/b"}
    content = save({"version": 1, "waivers": [waiver]})
    (directory / "olmtool.yaml").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    monkeypatch.chdir(directory)
    return olmtool("validate")


@pytest.mark.parametrize("form", [form for form in FORMS if form != "windows-1252"])
def test_the_configuration_which_only_olmtool_reads_may_have_any_form(form, tmp_path, monkeypatch):
    result = validate_with_config(FORMS[form], tmp_path, monkeypatch)

    assert result.code == 0, result


def test_a_configuration_in_a_legacy_encoding_is_refused_by_name(tmp_path, monkeypatch):
    result = validate_with_config(FORMS["windows-1252"], tmp_path, monkeypatch)

    assert result.code == 2
    assert "olmtool.yaml:1" in result.err and "not valid UTF-8" in result.err
