"""Each kind of file that olmtool reads, with the commands that read it."""

import hashlib
import json
import re
from itertools import pairwise

from olmtool.bundle.image import bundle_image
from tests.support import rich_files as rich
from tests.support.bundles import CRD_FILE, CSV_FILE, DEPENDENCIES_FILE, PACKAGE, Draft
from tests.support.rich_files import V0, V1, under
from tests.support.scenarios import HUB, Scenario, Stream

_TARGETS = "--target openshift:4.18 --target olm-v1"
_FORMATS = ("json", "sarif", "junit", "github", "markdown", "html")
_REPORTS = " ".join(f"--report {name}=report.{name}" for name in _FORMATS)
_REFERENCE = "--image-ref-template example.com/bundle:v{{.Version}}"
_ADD = f"bundle --image quay.io/example/{PACKAGE}-bundle:v1.2.0"
_INSTALL = "generate install bundle --catalog-image example.com/catalog:1"
_GENERATE = "generate bundle --version 1.2.0"
_PUBLISH = f"publish operatorhub bundle --repo {HUB} --no-push"
_RELEASE = f"release 1.2.0 --dry-run --no-push --repo {HUB} --variant ''"
_CATALOG_FILE = f"catalog/{PACKAGE}/catalog.yaml"
_IN_HUB = f"{HUB}/operators/{PACKAGE}"
BASE_FILE = f"config/manifests/bases/{PACKAGE}.clusterserviceversion.yaml"


def _successor():
    draft = Draft()
    draft.spec["replaces"] = V1
    return under("bundle", draft.files)


def _hub(draft):
    return {**under(f"{_IN_HUB}/1.1.0", draft.files), f"{_IN_HUB}/ci.yaml": {"reviewers": ["a"]}}


def _bundle_commands(old):
    return [
        f"validate bundle {_TARGETS} {_REPORTS} --against {old}",
        f"diff {old} bundle --resources kettles.yaml --witness-dir witnesses {_REPORTS}",
        f"diff bundle {old} --resources kettles.yaml --target olm-v1",
        f"catalog render bundle {_REFERENCE} --migrate",
        f"catalog add new-catalog {_ADD}",
        f"{_INSTALL} --olm v0",
        "bundle build bundle example.com/bundle:1 --output image --no-validate",
        "bundle validate bundle --select-optional suite=operatorframework",
    ]


def bundle():
    fixed = {**_hub(rich.bundle("1.1.0", None)), "kettles.yaml": rich.resource()}
    commands = [*_bundle_commands(f"{_IN_HUB}/1.1.0"), _PUBLISH]
    return Scenario(under("bundle", rich.bundle().files), fixed, commands)


def rarer_bundle():
    new, old = rich.rarer_bundle(), rich.rarer_bundle()
    old.csv["metadata"]["name"], old.spec["version"] = V1, "1.1.0"
    mutable = {path: new.files[path] for path in (CSV_FILE, CRD_FILE, "manifests/pots.yaml")}
    fixed = {**under("bundle", new.files), **under("old", old.files)}
    fixed["kettles.yaml"] = rich.resource()
    return Scenario(under("bundle", mutable), fixed, _bundle_commands("old"))


def olm_v1_bundle():
    """Without the dependencies for which OLM v1 refuses `bundle`."""
    draft = rich.bundle()
    draft.remove(DEPENDENCIES_FILE)
    del draft.spec["customresourcedefinitions"]["required"]
    return Scenario(under("bundle", draft.files), {}, [f"{_INSTALL} --olm v1 --installer-account"])


def published_bundle():
    """An earlier release, in a package directory."""
    fixed = {**under(f"{PACKAGE}/1.2.0", rich.bundle().files), f"{PACKAGE}/ci.yaml": {}}
    commands = [
        f"validate {PACKAGE} {_TARGETS} --jobs 1",
        f"validate {PACKAGE}/1.2.0 --against {PACKAGE}",
        f"graph {PACKAGE} --format html",
        f"graph {PACKAGE} --from 1.1.0 --openshift 4.18",
        f"catalog render {PACKAGE} {_REFERENCE}",
    ]
    return Scenario(under(f"{PACKAGE}/1.1.0", rich.bundle("1.1.0", None).files), fixed, commands)


def _catalog_commands(source, reuse=""):
    return [
        f"catalog render {source} --migrate -o yaml {reuse}",
        f"catalog add {source} {_ADD} {reuse}",
        f"catalog list {source} --show bundles {reuse}",
        f"catalog remove {source} {V0} --force {reuse}",
    ]


def catalog(path=_CATALOG_FILE):
    commands = [
        f"validate catalog {_TARGETS} {_REPORTS} --against published",
        "validate bundle --against catalog",
        "graph catalog --format html",
        "graph catalog --from 1.0.0 --olm v1 --format json",
        "graph catalog --format mermaid",
        *_catalog_commands("catalog"),
        "catalog list catalog --format json --show channels",
        f"catalog deprecate catalog {V1} --message Old",
        f"catalog deprecate catalog {V0} --undo",
        "catalog filter catalog --heads-only --force --output filtered",
        "catalog filter catalog --channel stable --versions >=1.1.0 --force --dry-run",
        f"catalog init catalog {PACKAGE} --description Whistles",
        "catalog build catalog example.com/catalog:1 --base scratch --output image --no-validate",
    ]
    fixed = {**_successor(), "published/catalog.yaml": rich.catalog()}
    return Scenario({path: rich.catalog()}, fixed, commands)


def json_catalog():
    return catalog(_CATALOG_FILE.replace(".yaml", ".json"))


def _template(content, *more):
    fixed = {**_successor(), _CATALOG_FILE: rich.catalog()}
    commands = [*_catalog_commands("template.yaml", "--reuse catalog"), *more]
    return Scenario({"template.yaml": content}, fixed, commands)


def basic_template():
    return _template(
        rich.basic_template(),
        f"catalog deprecate template.yaml {V1} --message Old --reuse catalog",
        "catalog filter template.yaml --channel stable --force --reuse catalog",
    )


def semver_template():
    return _template(rich.semver_template())


def _sources():
    return {"deploy.yaml": rich.manifests(), "base.yaml": rich.base_csv()}


def manifests():
    commands = [
        f"{_GENERATE} --package {PACKAGE} --input deploy.yaml --base-csv base.yaml",
        f"{_GENERATE} --package {PACKAGE} --input deploy.yaml --image example.com/kettle:2",
        f"init --package {PACKAGE} --input deploy.yaml",
        f"generate kustomize manifests --package {PACKAGE} --from-crds deploy.yaml",
    ]
    return Scenario({"deploy.yaml": rich.manifests()}, _sources(), commands)


def base_and_project():
    mutable = {BASE_FILE: rich.base_csv(), "patch.yaml": rich.patches(), "PROJECT": rich.project()}
    commands = [
        f"{_GENERATE} --input deploy.yaml --patch patch.yaml --skips 1.0.0 --replaces 1.1.0",
        "generate kustomize manifests",
        "generate kustomize manifests --from-crds deploy.yaml",
        "init --input deploy.yaml",
    ]
    return Scenario(mutable, {**_sources(), "api/v1/types.go": rich.GO_TYPES}, commands)


def earlier_output():
    """The bundle that `generate bundle` finds in its output folder, and that `init` adopts."""
    commands = [
        f"{_GENERATE} --package {PACKAGE} --input deploy.yaml --base-csv base.yaml",
        f"{_GENERATE} --package {PACKAGE} --input deploy.yaml --base-csv base.yaml --check",
        "init --bundle bundle",
    ]
    return Scenario(under("bundle", rich.bundle().files), _sources(), commands)


def config():
    prose = {"icon.svg": b"<svg xmlns='http://www.w3.org/2000/svg'/>", "description.md": b"Boils"}
    fixed = {**_sources(), **prose, **_successor(), **_hub(Draft("1.1.0"))}
    fixed |= {"patch.yaml": rich.patches(), _CATALOG_FILE: rich.catalog()}
    commands = [
        _GENERATE,
        f"{_GENERATE} --variant fast",
        "validate bundle",
        f"diff {_IN_HUB}/1.1.0 bundle",
        f"catalog add {_ADD}",
        "catalog list",
        _INSTALL,
        "generate kustomize manifests --from-crds deploy.yaml",
        "bundle build bundle example.com/bundle:1 --output image",
        _PUBLISH,
        _RELEASE,
    ]
    mutable = {"olmtool.yaml": rich.config(), "baseline.json": rich.baseline()}
    return Scenario(mutable, fixed, commands)


def helm_config():
    helm = {"helm": "chart", "values": ["values.yaml"], "set": {"a.b": "c"}, "kustomizeDir": "k"}
    settings = {
        "version": 1,
        "package": PACKAGE,
        "helmNamespace": "tea",
        "helmRelease": "a",
        **helm,
    }
    chart = {"apiVersion": "v2", "name": "kettle", "version": "1.0.0"}
    fixed = {"chart/Chart.yaml": chart, "chart/templates/all.yaml": rich.manifests()}
    return Scenario({"olmtool.yaml": settings}, {**fixed, "values.yaml": {}}, [_GENERATE])


def hub():
    ci, release_config = f"{_IN_HUB}/ci.yaml", f"{_IN_HUB}/1.2.0/release-config.yaml"
    mutable = {
        ci: rich.ci(),
        release_config: rich.release_config(),
        f"{HUB}/config.yaml": rich.hub_config(),
        f"{_IN_HUB}/catalog-templates/a.yaml": rich.basic_template(),
    }
    newest = Draft("1.3.0")
    newest.spec["replaces"] = V1
    fixed = {**_hub(Draft("1.1.0")), **under(f"{_IN_HUB}/1.2.0", Draft().files)}
    fixed |= {f"{HUB}/catalogs/v4.16/{PACKAGE}/catalog.yaml": rich.catalog()}
    commands = [
        f"validate {HUB} --target openshift --jobs 1 {_REPORTS}",
        f"validate {_IN_HUB}/1.2.0 --target operatorhub",
        f"validate bundle --against {HUB} --target openshift",
        f"graph {_IN_HUB}",
        _PUBLISH,
    ]
    return Scenario(mutable, {**fixed, **under("bundle", newest.files)}, commands)


def resources():
    listed = {"apiVersion": "v1", "kind": "List", "items": [rich.resource()]}
    new = rich.bundle()
    del new.spec_schema["properties"]["notes"]
    new.spec_schema["properties"]["litres"]["minimum"] = 2
    fixed = {**under("old", rich.bundle("1.1.0", None).files), **under("new", new.files)}
    commands = [f"diff old new --resources kettles.yaml {_REPORTS}"]
    return Scenario({"kettles.yaml": Stream([rich.resource(), listed])}, fixed, commands)


def layout():
    """Descriptors name their blob, as `<config>`, until `_with_digests` has seen its content."""
    image = bundle_image(Draft().load())
    manifest, config = json.loads(image.manifest), json.loads(image.config.read())
    layer, oci = image.layers[0], "application/vnd.oci.image"
    manifest["config"] |= {"digest": "<config>", "size": "<config size>"}
    entry = {"mediaType": manifest["mediaType"], "digest": "<manifest>", "size": "<manifest size>"}
    entry["platform"] = {"os": "linux", "architecture": "amd64"}
    top = {"mediaType": f"{oci}.index.v1+json", "digest": "<list>", "size": "<list size>"}
    top["annotations"] = {"org.opencontainers.image.ref.name": "1"}
    config["config"] |= {"Env": ["A=b"], "Entrypoint": ["/bin/opm"], "User": "1001"}
    config["history"] = [{"created_by": "olmtool"}]
    mutable = {
        "layout/oci-layout": {"imageLayoutVersion": "1.0.0"},
        "layout/index.json": {"schemaVersion": 2, "manifests": [top]},
        "list.json": {"schemaVersion": 2, "mediaType": top["mediaType"], "manifests": [entry]},
        "manifest.json": manifest,
        "config.json": config,
        "saved/manifest.json": [{"Config": "c.json", "RepoTags": ["a:1"], "Layers": ["layer"]}],
    }
    blob = f"layout/blobs/{layer.descriptor.digest.replace(':', '/')}"
    fixed = {blob: layer.read(), "saved/layer": layer.read(), "saved/c.json": config}
    commands = [
        "validate oci:layout",
        "validate oci:saved:1",
        f"catalog render oci:layout:1 {_REFERENCE}",
        "catalog build catalog example.com/catalog:1 --base oci:layout --output image.tar",
        "bundle build bundle example.com/bundle:1 --output layout --no-validate",
    ]
    fixed |= {**_successor(), _CATALOG_FILE: rich.catalog()}
    return Scenario(mutable, fixed, commands, _with_digests)


def _with_digests(files):
    files = dict(files)
    chain = ["config.json", "manifest.json", "list.json", "layout/index.json"]
    for path, parent in pairwise(chain):
        content = files.pop(path, b"")
        digest = hashlib.sha256(content).hexdigest()
        files[f"layout/blobs/sha256/{digest}"] = content
        if parent in files:
            text = re.sub(rb'"<\w+ size>"', b"%d" % len(content), files[parent])
            files[parent] = re.sub(rb"<\w+>", f"sha256:{digest}".encode(), text)
    return files


SCENARIOS = [
    *(bundle, rarer_bundle, olm_v1_bundle, published_bundle, catalog, json_catalog, basic_template),
    *(semver_template, manifests, base_and_project, earlier_output, config, helm_config),
    *(hub, resources, layout),
]
