"""The `release-config.yaml` of a bundle that brings none: its place in each catalog template."""

from collections.abc import Iterator
from typing import Any

from olmtool.bundle import format
from olmtool.bundle.model import Bundle
from olmtool.catalog.ci_config import CatalogMapping, TemplateType
from olmtool.catalog.package_directory import PackageDirectory
from olmtool.catalog.release_config import (
    RELEASE_CONFIG_FILE,
    SEMVER_CHANNELS,
    read_release_config,
)
from olmtool.core.errors import InputError
from olmtool.core.openshift import parse_openshift_versions
from olmtool.core.yaml.writer import dump_yaml
from olmtool.rules.graph_directories.release_edges import TEMPLATES_DIR
from olmtool.sources.catalogs import lone_catalog
from olmtool.sources.graphs import graphs_of, refuse_unread
from olmtool.upgrade.from_directory import bundle_entry, openshift_versions
from olmtool.upgrade.model import Graph
from olmtool.upgrade.resolvers import Chain


def release_config_for(bundle: Bundle, package: PackageDirectory) -> bytes:
    items: list[dict[str, Any]] = []
    for mapping in package.config.mappings:
        if not _is_meant_for(bundle, mapping):
            continue
        if mapping.type is TemplateType.SEMVER:
            tiers = _tiers(bundle, mapping, package)
            items.append({"template_name": mapping.template, "channels": tiers})
        else:
            items += _basic_items(bundle, mapping, package)
    if not items:
        raise package.config.node["fbc"].error(
            f"no catalog template of {package.name} is for this bundle",
            f"check {format.OPENSHIFT_VERSIONS_KEY} and the channels against `catalog_mapping`",
        )
    return dump_yaml({"catalog_templates": items}, sort_keys=False).encode()


def _is_meant_for(bundle: Bundle, mapping: CatalogMapping) -> bool:
    wanted = openshift_versions(bundle)
    catalogs = map(parse_openshift_versions, mapping.catalogs)
    return not wanted or any(not catalog or wanted.includes(catalog.lowest) for catalog in catalogs)


def _tiers(bundle: Bundle, mapping: CatalogMapping, package: PackageDirectory) -> list[str]:
    """Those that the channels are named after, else those of the last release."""
    stems = {channel.partition("-")[0].capitalize() for channel in bundle.channels}
    if named := [tier for tier in SEMVER_CHANNELS if tier in stems]:
        return named
    for config in filter(None, map(read_release_config, reversed(package.by_version))):
        for item in config.releases:
            if item.template == mapping.template:
                return list(item.channels)
    raise InputError(
        f"{mapping.template} has only the channels {', '.join(SEMVER_CHANNELS)}, "
        f"and {bundle.name} is in none of them",
        f"use one of those channels, or put a {RELEASE_CONFIG_FILE} into {bundle.path}",
    )


def _template_graph(mapping: CatalogMapping, package: PackageDirectory) -> Graph:
    templates = package.tree.subtree(TEMPLATES_DIR)
    if mapping.template in templates.walk():
        for upgrades in graphs_of(
            lone_catalog(templates.file(mapping.template), None), refuse_unread
        ):
            return upgrades.graph
    return Graph(package.name, [], {})


def _channels(bundle: Bundle, graph: Graph, package: PackageDirectory) -> list[str]:
    """A hub ignores the annotation, so a package's releases may all go somewhere else."""
    own = list(dict.fromkeys(bundle.channels))
    if not any(channel.name in own for channel in graph.channels):
        for old in (old for old in reversed(package.by_version) if old.channels == bundle.channels):
            if used := [c.name for c in graph.channels if old.name in (e.name for e in c.entries)]:
                return used
    return own


def _basic_items(
    bundle: Bundle, mapping: CatalogMapping, package: PackageDirectory
) -> Iterator[dict[str, Any]]:
    """An item has one `replaces`, so channels with different heads get an item each."""
    own = bundle_entry(bundle)
    graph = _template_graph(mapping, package)
    by_replaced: dict[str, list[str]] = {}
    for channel in _channels(bundle, graph, package):
        by_replaced.setdefault(_replaced(bundle, channel, graph), []).append(channel)
    for replaced, channels in by_replaced.items():
        sets_default = not graph.channels and bundle.default_channel in channels
        item = {
            "template_name": mapping.template,
            "channels": channels,
            "defaultChannel": bundle.default_channel if sets_default else "",
            "replaces": replaced,
            "skips": list(own.skips),
            "skipRange": own.skip_range,
        }
        yield {key: value for key, value in item.items() if value}


def _replaced(bundle: Bundle, channel_name: str, graph: Graph) -> str:
    """What the CSV replaces, if the template has it. Otherwise the channel's head."""
    own = bundle_entry(bundle)
    channel = next((c for c in graph.channels if c.name == channel_name), None)
    entries = (entry for c in ([channel] if channel else graph.channels) for entry in c.entries)
    if any(entry.name == own.replaces for entry in entries):
        return own.replaces
    version = bundle.csv.version if bundle.csv else None
    for head in Chain.of(channel).heads if channel else ():
        release = graph.releases.get(head.name)
        is_later = release and release.version and version and release.version > version
        if head.name == own.name:
            return head.replaces
        if not is_later:
            return head.replaces if head.name in own.skips else head.name
    return ""
