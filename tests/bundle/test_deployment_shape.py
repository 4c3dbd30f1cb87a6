import json
import subprocess
import sys

import pytest

from olmtool.bundle.deployment_shape import field_paths, kubernetes_type, quantity_value
from tests.support.outside import REPOSITORY

SCRIPT = REPOSITORY / "scripts" / "derive_deployment_types.py"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("500m", 0.5),
        ("1Ki", 1024),
        ("2k", 2000),
        ("1e3", 1000),
        ("1E", 1e18),
        ("3", 3),
        ("1GB", None),
    ],
)
def test_a_quantity_is_read_in_its_base_unit(text, value):
    assert quantity_value(text) == value


def test_the_types_hold_all_that_a_real_server_publishes(apiserver, tmp_path):
    document = tmp_path / "openapi.json"
    document.write_text(json.dumps(apiserver.request("GET", "/openapi/v3/apis/apps/v1").body))

    done = subprocess.run([sys.executable, SCRIPT, document, "1"], capture_output=True, check=True)

    published = json.loads(done.stdout)["types"]
    assert published["ContainerPort"]["containerPort"] == "int32"
    for name, fields in published.items():
        assert fields.keys() <= kubernetes_type(name).fields.keys(), name


def test_the_paths_reach_through_lists():
    path = ("template", "spec", "containers", "env", "valueFrom", "fieldRef", "fieldPath")

    assert path in set(field_paths(kubernetes_type("DeploymentSpec")))
