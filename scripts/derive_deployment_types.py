"""Derive olmtool/bundle/deployment_types.json from Kubernetes' OpenAPI document.

    python scripts/derive_deployment_types.py swagger.json 1.37.0 \
        > olmtool/bundle/deployment_types.json

The document is api/openapi-spec/swagger.json of a Kubernetes release, the answer of a cluster at
/openapi/v2 or /openapi/v3/apis/apps/v1, or the same definitions as a JSON Schema.
"""

import json
import sys
from pathlib import Path
from typing import Any

ROOT = "io.k8s.api.apps.v1.DeploymentSpec"
# These decode in ways of their own, so olmtool/bundle/deployment_shape.py defines them.
BUILT_IN = ("IntOrString", "ObjectMeta", "Quantity", "Time")

Schema = dict[str, Any]


class Deriver:
    """Writes a type as its name, `[item]`, `[item, key...]` for a keyed list, or `{"*": item}`."""

    def __init__(self, definitions: dict[str, Schema]) -> None:
        self.definitions = definitions
        self.types: dict[str, dict[str, Any]] = {}
        self.full_names: dict[str, str] = {}

    def named(self, full_name: str) -> str:
        name = full_name.rpartition(".")[2]
        if self.full_names.setdefault(name, full_name) != full_name:
            sys.exit(f"{full_name} and {self.full_names[name]} have the same short name")
        if name not in BUILT_IN and name not in self.types:
            fields = self.types[name] = {}
            for key, schema in self.definitions[full_name].get("properties", {}).items():
                fields[key] = self.type_of(schema)
        return name

    def type_of(self, schema: Schema) -> Any:
        if reference := schema.get("allOf", [schema])[0].get("$ref"):
            return self.named(reference.rpartition("/")[2])
        if "items" in schema:
            return [self.type_of(schema["items"]), *schema.get("x-kubernetes-list-map-keys", ())]
        if "additionalProperties" in schema:
            return {"*": self.type_of(schema["additionalProperties"])}
        kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
        return schema["format"] if kind == "integer" else kind


def derive(document: Schema, version: str) -> str:
    """One line for each type, so that an update reads as a short diff."""
    definitions = document.get("definitions") or document.get("$defs")
    deriver = Deriver(definitions or document["components"]["schemas"])
    deriver.named(ROOT)
    source = (
        f"Derived by scripts/derive_deployment_types.py from the OpenAPI definitions of "
        f"Kubernetes {version}. Copyright The Kubernetes Authors, Apache-2.0."
    )
    lines = ",\n".join(
        f'"{name}":{json.dumps(fields, separators=(",", ":"), sort_keys=True)}'
        for name, fields in sorted(deriver.types.items())
    )
    return f'{{"source":"{source}",\n"types":{{\n{lines}\n}}}}'


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(derive(json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2]))
