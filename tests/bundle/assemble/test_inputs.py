import json

import pytest

from olmtool.bundle.assemble import assemble
from olmtool.bundle.recipe import Fate, Recipe
from olmtool.core.document import SourceFile
from olmtool.core.errors import InputError, OlmtoolError
from tests.support.assembling import (
    Built,
    base,
    binding,
    container,
    crd,
    deployment,
    documents,
    manifest,
    role,
    service,
    webhook,
)
from tests.support.mutations import mutations

CONVERSION = {"strategy": "Webhook", "webhook": {"clientConfig": {"service": {"name": "hooks"}}}}
OPERATOR = [
    base(
        annotations={"containerImage": "old"},
        relatedImages=[{"name": "db", "image": "example.com/db:1"}],
        customresourcedefinitions={"owned": [{"name": "widgets.acme.io", "kind": "Widget"}]},
    ),
    deployment(containers=[container(env={"WATCH_NAMESPACE": "", "RELATED_IMAGE_A": "a/b:1"})]),
    manifest("v1", "ServiceAccount", "acme", imagePullSecrets=[{"name": "pull"}]),
    role("pods", aggregationRule={"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]}),
    binding("pods"),
    crd(conversion=CONVERSION),
    manifest("acme.io/v1", "Widget", "sample"),
    service(targetPort=9443),
    webhook(),
    manifest("v1", "Namespace", "system"),
    manifest("scorecard.operatorframework.io/v1alpha3", "Configuration", "config"),
]
RECIPE = Recipe(package="acme", version="1.0.0", images=[(None, "a/op:1"), ("a/b", "a/b:2")])


def test_every_object_is_accounted_for_and_the_input_is_unchanged():
    objects = documents(*OPERATOR)
    assembly = assemble(objects, RECIPE)
    assert [node.value for node in objects] == OPERATOR
    assert [p.kind for p in assembly.placements] == [value["kind"] for value in OPERATOR]
    assert [p.kind for p in assembly.placements if p.fate is Fate.LEFT_OUT] == ["Namespace"]
    assert assembly.scorecard == OPERATOR[-1]


def test_a_wrong_type_anywhere_gives_a_bundle_or_advice():
    objects = documents(*OPERATOR)
    refused = 0
    for index, document in enumerate(objects):
        for mutation in mutations(document.value, (None, 7, "text", [[]], {"a": {}})):
            wrong = document.with_value(mutation.applied_to(document.value))
            try:
                assemble([*objects[:index], wrong, *objects[index + 1 :]], RECIPE)
            except OlmtoolError as error:
                assert error.help
                refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("# a comment\nmake entered a directory\n", "not a Kubernetes object", 2),
        ("\nreplicas: 1\n", "no `kind`", 2),
        ("kind: Service\n", "no `apiVersion`", 1),
        ("kind: List\nitems: 3\n", "not a list", 2),
        ("apiVersion: apps/v1\nkind: DaemonSet\nmetadata:\n  name: a\n", "no Deployment", 4),
        ("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\n", "no containers", 1),
    ],
)
def test_unusable_input_is_refused_at_its_line(text, message, line):
    with pytest.raises(InputError, match=message) as raised:
        Built(text)
    assert raised.value.location[:2] == ("input.yaml", line)


def test_an_empty_stream_is_refused():
    with pytest.raises(InputError, match="no objects"):
        Built("# nothing\n")


def test_lists_are_expanded_and_repeats_count_once():
    inner = {"apiVersion": "v1", "kind": "ServiceList", "items": [service()]}
    built = Built({"kind": "List", "items": [deployment(), inner]}, deployment())
    assert (len(built.pods), list(built.files)) == (1, ["hooks_v1_service.yaml"])


def test_two_different_deployments_of_one_name_are_refused():
    with pytest.raises(InputError, match="differs from the one"):
        Built(deployment(), deployment(hostNetwork=True))


def test_what_a_bundle_cannot_hold_is_reported():
    built = Built(
        deployment(),
        crd(),
        manifest("batch/v1", "Job", "migrate"),
        manifest("serving.knative.dev/v1", "Service", "web"),
        manifest("acme.io/v9", "Widget", "future"),
        manifest("v1", "ConfigMap", "probe", {"annotations": {"helm.sh/hook": "test"}}),
    )
    assert list(built.files) == ["acme.io_widgets.yaml"]
    for expected in ("Job migrate", "Service web", "does not serve v9"):
        assert expected in built.warnings


def test_file_names_are_safe_and_distinct():
    names = ["../../x", "a:b", "a_b", "A_b"]
    built = Built(deployment(), *(manifest("v1", "ConfigMap", name) for name in names))
    stems = [name.removesuffix("_v1_configmap.yaml") for name in built.files]
    assert stems == ["_._.._x", "a_b", "dup0_a_b", "dup1_A_b"]


def test_unquoted_numbers_become_the_text_that_was_typed():
    text = json.dumps(deployment(containers=[container(env={"V": "X"}, args=["X"])]))
    (manager,) = Built(text.replace('"X"', "1.10")).pods[0]["containers"]
    assert (manager["env"][0]["value"], manager["args"]) == ("1.10", ["1.10"])


def test_an_excerpt_never_shows_a_secret():
    secret = {"apiVersion": "v1", "kind": "Secret", "stringData": {"token": "hunter2"}}
    stream = json.dumps({"kind": "List", "items": [deployment(), secret]})
    with pytest.raises(InputError, match=r"metadata\.name") as raised:
        assemble(SourceFile("in.json", stream.encode()).documents, Recipe(package="acme"))
    assert raised.value.location.line == 1
    assert "hunter2" not in repr(raised.value)
