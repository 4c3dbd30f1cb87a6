"""A small assembled bundle to write, and a way to see all that is on disk."""

from pathlib import Path

from olmtool.bundle.recipe import Assembly
from olmtool.bundle.write import Metadata, plan_bundle

CSV = Path("bundle/manifests/acme.clusterserviceversion.yaml")
ANNOTATIONS = Path("bundle/metadata/annotations.yaml")
DOCKERFILE = Path("bundle.Dockerfile")
METADATA = Metadata("acme", ["stable"])
SCORECARD = {"kind": "Configuration", "metadata": {"name": "config"}}


def manifest(kind, name, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}


def assembly(*objects, version="1.0.0", scorecard=None, annotations=None):
    csv = manifest("ClusterServiceVersion", f"acme.v{version}", spec={"version": version})
    csv["metadata"]["annotations"] = annotations or {}
    files = {f"{o['metadata']['name']}_v1_{o['kind'].lower()}.yaml": o for o in objects}
    return Assembly(CSV.name, {CSV.name: csv, **files}, scorecard, (), ())


def plan(assembled, metadata=METADATA, output="bundle", **options):
    return plan_bundle(Path(output), DOCKERFILE, assembled, metadata, **options)


def write(*arguments, **options):
    planned = plan(*arguments, **options)
    planned.apply()
    return planned


def snapshot(root="."):
    paths = Path(root).rglob("*")
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in paths}
