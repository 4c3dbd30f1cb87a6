"""Having the real API server judge a witness, with both CRDs installed side by side."""

import time

from olmtool.crd.changes import Each, Effect
from olmtool.crd.witness.drafts import Drafter


def installable(crd, version, group):
    """A v1 CRD in `group`, with only what decides the fate of a resource of the version."""
    converts = crd.has_webhook  # No webhook runs here.
    needed = [v for v in crd.versions if v.name == version or (v.storage and not converts)]
    versions = [
        {
            "name": v.name,
            "served": v.served,
            "storage": v.storage or len(needed) == 1,
            "subresources": v.subresources.mapping,
            "schema": {"openAPIV3Schema": _undescribed(v.schema.mapping)},
        }
        for v in needed
    ]
    names = {"kind": crd.kind, "plural": crd.plural}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{crd.plural}.{group}"},
        "spec": {"group": group, "names": names, "scope": crd.scope, "versions": versions},
    }


def _undescribed(schema):
    if not isinstance(schema, dict):
        return schema
    lean = {key: part for key, part in schema.items() if key != "description"}
    if isinstance(lean.get("properties"), dict):
        lean["properties"] = {key: _undescribed(part) for key, part in lean["properties"].items()}
    return lean | {k: _undescribed(lean[k]) for k in ("items", "additionalProperties") if k in lean}


def install_all(server, manifests):
    """The server's reason for each one that it refuses, by name."""
    replies = {m["metadata"]["name"]: server.create_crd(m) for m in manifests}
    time.sleep(5)  # Until then, the server holds each request for two seconds.
    return {name: reply.message for name, reply in replies.items() if not reply.ok}


def refutation(server, old, new, new_crd, change, witness):
    """Why the server disagrees, or None. `old` and `new` are installed manifests."""
    resource = witness.resource
    before = _write(server, old, resource)
    if not before.ok:
        return f"the old CRD refuses it: {before.message}"
    if not _holds(before.body, _content(resource)):
        return f"the old CRD returns {before.body}"
    version = new_crd.version(resource["apiVersion"].partition("/")[2])
    after = _write(server, new, resource, Drafter(new_crd.gvk(version), version.schema.mapping))
    names = [step for step in change.field if not isinstance(step, Each)]
    if witness.effect is Effect.REJECTS:
        where = names[:-1] if change.keyword == "default" else names
        is_confirmed = after.status in (400, 422) and all(n in after.message for n in where)
    elif after.ok:
        is_confirmed = _at(after.body, change.field) != _at(before.body, change.field)
    else:
        is_confirmed = any(all(name in warning for name in names) for warning in after.warnings)
    return None if is_confirmed else f"the new CRD answers {after}"


def _write(server, manifest, resource, drafter=None):
    version = resource["apiVersion"].partition("/")[2]
    header = {"apiVersion": f"{manifest['spec']['group']}/{version}"}
    resource = resource | header
    [served] = [v for v in manifest["spec"]["versions"] if v["name"] == version]
    if "status" not in resource or "status" not in served["subresources"]:
        return server.dry_run(manifest, resource)
    created = server.create(manifest, resource)
    if not created.ok and drafter:
        # In a real upgrade the resource is there already, however invalid it has become.
        created = server.create(manifest, drafter.smallest | header)
    assert created.ok or not drafter, created.message
    if not created.ok:
        return created
    written = created.body | {"status": resource["status"]}
    reply = server.replace(manifest, written, dry_run=True, status=True)
    spec, name = manifest["spec"], created.body["metadata"]["name"]
    namespace = "/namespaces/default" if spec["scope"] == "Namespaced" else ""
    collection = f"/apis/{header['apiVersion']}{namespace}/{spec['names']['plural']}"
    assert server.request("DELETE", f"{collection}/{name}").ok
    return reply


def _content(resource):
    return {key: part for key, part in resource.items() if key != "apiVersion"}


def _holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and _holds(whole[key], part[key]) for key in part)
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(_holds, whole, part))
    return whole == part


def _at(resource, field):
    """Every value at the field, less what differs between any two replies."""
    values = [{k: v for k, v in resource.items() if k not in ("apiVersion", "metadata")}]
    for step in field:
        if isinstance(step, Each):
            values = [p for v in values for p in (v if step is Each.ITEM else v.values())]
        else:
            values = [value[step] for value in values if step in value]
    return values
