"""Small catalogs to cut down, and what becomes of their users."""

import subprocess

from olmtool.catalog.load import load_catalog
from olmtool.catalog.write import catalog_text
from olmtool.core.tree import DiskTree
from olmtool.upgrade.from_catalog import catalog_graph
from olmtool.upgrade.paths import Paths
from olmtool.upgrade.resolvers import OlmV0, OlmV1
from tests.support.channels import entries_of
from tests.support.outside import require_program


def name(major, package="acme"):
    return f"{package}.v{major}.0.0"


def entries(text, package="acme"):
    """A channel's entries, from the notation of `tests.support.channels`."""
    return [{k: v for k, v in e.items() if k != "version"} for e in entries_of(text, package)]


def package_objects(package="acme", deprecated=(), **channels):
    """The first channel is the default. `deprecated` has channels' names and major versions."""
    listed = {channel: entries(text, package) for channel, text in channels.items()}
    objects = [{"schema": "olm.package", "name": package, "defaultChannel": next(iter(channels))}]
    for channel, items in listed.items():
        objects.append({"schema": "olm.channel", "name": channel, "package": package})
        objects[-1]["entries"] = items
    for bundle in sorted({entry["name"] for items in listed.values() for entry in items}):
        version = bundle.partition(".v")[2]
        value = {"packageName": package, "version": version}
        objects.append(
            {"schema": "olm.bundle", "name": bundle, "package": package}
            | {"image": f"registry.example.com/{package}:v{version}"}
            | {"properties": [{"type": "olm.package", "value": value}]}
        )
    references = [
        {"schema": "olm.channel", "name": item}
        if item in channels
        else {"schema": "olm.bundle", "name": name(item, package)}
        for item in deprecated
    ]
    if references:
        notes = [{"reference": reference, "message": "old"} for reference in references]
        objects.append({"schema": "olm.deprecations", "package": package, "entries": notes})
    return objects


def write_package(directory, objects, format="yaml"):
    path = directory / objects[0]["name"] / f"catalog.{format}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(catalog_text(objects, format))
    return path


def graph_in(directory, package="acme"):
    return catalog_graph(load_catalog(DiskTree(directory)).packages[package])


def arrivals(graph, starts):
    """Each channel, OLM and start whose user ends on the newest release. `starts` is by channel."""
    found = set()
    for channel in graph.channels:
        for resolver in (OlmV0(graph, channel), OlmV1(graph, [channel])):
            paths, newest = Paths(resolver), resolver.newest
            for start in starts.get(channel.name, ()):
                at, error, loops = paths.ending(start)
                ahead = resolver.olm == "v1" and at.version > newest.version
                if not error and not loops and (at.name == newest.name or ahead):
                    found.add((channel.name, resolver.olm, start.name))
    return found


def starts_of(graph):
    return {channel.name: graph.starts(channel) for channel in graph.channels}


def assert_opm_accepts(directory):
    command = [require_program("opm"), "validate", directory.resolve(strict=True)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
