import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.cli import olmtool

MANIFESTS = ("generate", "kustomize", "manifests", "-q")
BASE = Path("config/manifests/bases/acme.clusterserviceversion.yaml")
TYPES = Path("api/db/v1/types.go")
EXAMPLE = Path(__file__).parents[2] / "examples/beacon-operator"
PROJECT = """\
projectName: acme
version: "3"
layout: [go.kubebuilder.io/v4]
domain: acme.io
resources:
- {api: {}, group: db, version: v1, kind: BackupPolicy}
- {group: apps, version: v1, kind: Deployment, controller: true}
"""
GO = """\
package v1

import (
	"acme.io/op/pkg/common"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// @resources={{Service,v1,b},{Pod,v1,""}},displayName="Backups, daily"

// BackupPolicy says when
// to back up.
type BackupPolicy struct {
	meta.TypeMeta `json:",inline"`
	Spec *Spec `json:"spec"`
	Status struct {
		// @type=status
		LastRun string `json:"lastRun"`
	} `json:"status"`
}

type (
	Spec struct {
		shared.Login `json:",inline"` // trailing
		// Size in GiB.
		// +optional
		// @type=spec,order=1,xDescriptors="urn:a"
		// @type=spec,xDescriptors={"urn:b","urn:c"}
		Size int `json:"size,omitempty"`
		// @type=spec
		Steps []*Step `json:"steps"`
		// @type=spec
		Hidden Step `json:"-"`
	}
)
"""
STEP = """\
// +groupName=db.acme.io
package v1

type Step struct {
	// @type=spec
	Next *Step `json:"next"`
}
"""
LOGIN = 'package shared\ntype Login struct {\n// @type=spec\nUser string `json:"user"`\n}'
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: jobs.acme.io}
spec:
  names: {kind: Job}
  versions:
  - {name: v0, served: false}
  - name: v1
    schema:
      openAPIV3Schema:
        description: A job.
        properties:
          spec:
            properties:
              maxTries: {description: How often.}
              size: {description: From the schema.}
"""


def put(path, text):
    marker = "// +operator-sdk:csv:customresourcedefinitions:"
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text.replace("// @", marker))


def owned():
    return yaml.safe_load(BASE.read_bytes())["spec"]["customresourcedefinitions"]["owned"]


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put("PROJECT", PROJECT)
    put("go.mod", "module acme.io/op\n")
    put(TYPES, GO)
    put(TYPES.with_name("step.go"), STEP)
    put("pkg/common/login.go", LOGIN)


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_markers_become_descriptors(start, newline):
    put(TYPES, start + GO.replace("\n", newline))
    result = olmtool(*MANIFESTS)
    assert (result.code, "warning" in result.err) == (0, False)
    size = {"description": "Size in GiB.", "x-descriptors": ["urn:a", "urn:b", "urn:c"]}
    assert owned() == [
        {
            "name": "backuppolicies.db.acme.io",
            "kind": "BackupPolicy",
            "version": "v1",
            "displayName": "Backups, daily",
            "description": "BackupPolicy says when\nto back up.",
            "resources": [
                {"kind": "Pod", "name": "", "version": "v1"},
                {"kind": "Service", "name": "b", "version": "v1"},
            ],
            "specDescriptors": [
                {"path": "size", "displayName": "Size", **size},
                {"path": "steps", "displayName": "Steps"},
                {"path": "steps[0].next", "displayName": "Next"},
                {"path": "user", "displayName": "User"},
            ],
            "statusDescriptors": [{"path": "lastRun", "displayName": "Last Run"}],
        }
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_change_keeps_the_comments_and_the_other_lines(newline):
    olmtool(*MANIFESTS)
    text = BASE.read_text().replace("path: size\n", "path: size\n        # keep me\n")
    before = f"# top\n{text}".replace("\n", newline).encode()
    BASE.write_bytes(before)
    put(TYPES, GO.replace("GiB", "MiB"))
    assert olmtool(*MANIFESTS).code == 0
    assert BASE.read_bytes() == before.replace(b"GiB", b"MiB")
    assert olmtool(*MANIFESTS[:-1]).err == ""


def test_a_base_in_json_stays_json():
    put(BASE, '{"kind": "ClusterServiceVersion"}')
    assert olmtool(*MANIFESTS).code == 0
    assert json.loads(BASE.read_text())["spec"]["customresourcedefinitions"]["owned"] == owned()


def test_a_removed_descriptor_is_named():
    olmtool(*MANIFESTS)
    put(TYPES, GO.replace("// @type=status", ""))
    assert "lastRun" in olmtool(*MANIFESTS).err
    assert "statusDescriptors" not in owned()[0]


@pytest.mark.parametrize(
    "line",
    [
        "// @type=stat",
        '// @displayName="open',
        "// @xDescriptor={a}",
        "// @xDescriptors={a",
        "// @order=first",
        "Broken ] int",
    ],
)
def test_what_does_not_parse_is_an_error_at_its_line(line):
    put(TYPES, GO.replace("// @type=status", line))
    result = olmtool(*MANIFESTS)
    assert (result.code, BASE.exists()) == (2, False)
    assert f"{TYPES}:16" in result.err


@pytest.mark.parametrize("gone", [TYPES, "pkg/common/login.go"])
def test_a_missing_type_keeps_the_entry(gone):
    olmtool(*MANIFESTS)
    before = BASE.read_bytes()
    put(gone, "package v1" if gone == TYPES else "package shared")
    result = olmtool(*MANIFESTS)
    assert (result.code, BASE.read_bytes()) == (0, before)
    assert "BackupPolicy v1 was not refreshed" in result.err


def test_another_directory_and_a_chosen_plural():
    put(TYPES, GO.replace("// to back up.", "//+kubebuilder:resource:scope=Cluster,path=plans"))
    Path("api").rename("types")
    assert olmtool(*MANIFESTS, "--apis-dir", "types").code == 0
    assert owned()[0]["name"] == "plans.db.acme.io"


def test_crds_fill_in_only_what_is_missing():
    put("crd.yaml", CRD)
    size = {"path": "size", "description": "Mine."}
    entry = {"name": "jobs.acme.io", "kind": "Job", "version": "v1", "displayName": "Task"}
    spec = {"customresourcedefinitions": {"owned": [entry | {"specDescriptors": [size]}]}}
    put(BASE, yaml.safe_dump({"kind": "ClusterServiceVersion", "spec": spec}))
    assert olmtool(*MANIFESTS, "--from-crds", "crd.yaml").code == 0
    tries = {"path": "maxTries", "displayName": "Max Tries", "description": "How often."}
    descriptors = [size | {"displayName": "Size"}, tries]
    assert owned() == [entry | {"description": "A job.", "specDescriptors": descriptors}]


def test_a_path_without_crds_is_an_error():
    result = olmtool(*MANIFESTS, "--from-crds", "PROJECT")
    assert (result.code, "no CustomResourceDefinition" in result.err) == (2, True)


def test_an_owned_list_of_the_wrong_shape_is_an_error():
    put(BASE, "kind: ClusterServiceVersion\nspec:\n  customresourcedefinitions: {owned: [a]}\n")
    result = olmtool(*MANIFESTS)
    assert (result.code, f"{BASE}:3" in result.err) == (2, True)


@pytest.mark.parametrize("release", ["1.0.0", "1.1.0", "1.2.0", "1.3.0"])
def test_the_example_agrees_with_its_go_types(release, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, "example") + f"/{release}")
    result = olmtool(*MANIFESTS[:-1])
    assert (result.code, result.err) == (0, "")
