"""A bundle's `release-config.yaml`, from which a hub adds the bundle to catalog templates."""

from typing import NamedTuple

from olmtool.bundle.model import Bundle
from olmtool.core.document import Node, SourceFile

RELEASE_CONFIG_FILE = "release-config.yaml"
SEMVER_CHANNELS = ("Candidate", "Fast", "Stable")


class TemplateRelease(NamedTuple):
    """The bundle's place in one template. The hub takes the edges from here, never from the CSV."""

    template: str
    channels: tuple[str, ...]
    default_channel: str
    replaces: str
    skips: tuple[str, ...]
    skip_range: str
    node: Node


class ReleaseConfig(NamedTuple):
    """Whatever is absent or malformed reads as empty."""

    file: SourceFile
    releases: tuple[TemplateRelease, ...]


def read_release_config(bundle: Bundle) -> ReleaseConfig | None:
    if not bundle.tree.exists(RELEASE_CONFIG_FILE):
        return None
    file = bundle.tree.file(RELEASE_CONFIG_FILE)
    return ReleaseConfig(file, tuple(map(_release, file.root["catalog_templates"])))


def _release(node: Node) -> TemplateRelease:
    return TemplateRelease(
        template=node["template_name"].literal,
        channels=tuple(channel.literal for channel in node["channels"] if channel.text),
        default_channel=node["defaultChannel"].literal,
        replaces=node["replaces"].text,
        skips=tuple(filter(None, node["skips"].texts)),
        skip_range=node["skipRange"].text,
        node=node,
    )
