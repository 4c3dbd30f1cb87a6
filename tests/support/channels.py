"""Small upgrade graphs from a short notation, in memory or as a catalog file.

In `1; 2 r1; 3 r2 s1,2 d R>=1.0.0 <3.0.0`, an entry is a version (`2` is 2.0.0) and then what it
replaces, what it skips, `d` if it is deprecated, and last its skip range.
"""

import json
from pathlib import Path

from olmtool.core.versions import parse_version
from olmtool.upgrade.model import Channel, Entry, Graph, Release


def version_of(short):
    return short if "." in short else f"{short}.0.0"


def name_of(short, package="demo"):
    return f"{package}.v{version_of(short)}"


def release_of(short):
    return Release(name_of(short), parse_version(version_of(short)))


def entries_of(notation, package="demo"):
    entries = []
    for item in notation.split(";"):
        words, _, skip_range = item.partition(" R")
        short, *marks = words.split()
        entry = {"name": name_of(short, package), "version": version_of(short)}
        for mark in marks:
            names = [name_of(each, package) for each in mark[1:].split(",")]
            key, value = {"r": ("replaces", names[0]), "s": ("skips", names)}.get(
                mark[0], ("deprecated", True)
            )
            entry[key] = value
        entries.append(entry | ({"skipRange": skip_range} if skip_range else {}))
    return entries


def graph_of(**notations):
    channels, releases = [], {}
    for name, notation in notations.items():
        entries = []
        for e in entries_of(notation):
            version, deprecated = parse_version(e["version"]), "deprecated" in e
            releases[e["name"]] = Release(e["name"], version, deprecated=deprecated)
            edges = e.get("replaces", ""), tuple(e.get("skips", ())), e.get("skipRange", "")
            entries.append(Entry(e["name"], *edges))
        channels.append(Channel(name, tuple(entries)))
    return Graph("demo", channels, releases, channels[0].name)


def write_catalog(path, channels, package="demo"):
    """`channels` maps a name to the notation, or to entries as `entries_of` gives them."""
    objects = [{"schema": "olm.package", "name": package, "defaultChannel": next(iter(channels))}]
    bundles = {}
    for name, entries in channels.items():
        entries = entries_of(entries, package) if isinstance(entries, str) else entries
        bundles |= {entry["name"]: entry for entry in entries}
        edges = [{k: e[k] for k in e if k not in ("version", "deprecated")} for e in entries]
        objects.append(
            {"schema": "olm.channel", "package": package, "name": name, "entries": edges}
        )
    for name, entry in bundles.items():
        value = {"packageName": package, "version": entry["version"]}
        fields = {
            "image": "example.com/demo:1",
            "properties": [{"type": "olm.package", "value": value}],
        }
        objects.append({"schema": "olm.bundle", "package": package, "name": name, **fields})
    deprecated = [
        {"reference": {"schema": "olm.bundle", "name": name}, "message": "old"}
        for name, entry in bundles.items()
        if entry.get("deprecated")
    ]
    if deprecated:
        objects.append({"schema": "olm.deprecations", "package": package, "entries": deprecated})
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, objects)))
    return path
