"""Finding the manifests of a release, which a catalog mostly does not hold."""

import base64
from collections.abc import Iterable
from functools import cached_property

from olmtool.bundle.model import Bundle
from olmtool.catalog.model import CatalogBundle
from olmtool.core.location import Location
from olmtool.core.tree import MemoryTree
from olmtool.upgrade.model import Release


class Contents:
    def __init__(self, at_hand: Iterable[Bundle] = ()) -> None:
        """`at_hand` stand in for a catalog's bundles of the same name. Read only if needed."""
        self._at_hand = at_hand
        self._unpacked: dict[tuple[str, str], Bundle | None] = {}
        self._origins: dict[str, CatalogBundle] = {}

    @cached_property
    def _by_name(self) -> dict[str, Bundle]:
        return {bundle.name: bundle for bundle in self._at_hand}

    def of(self, release: Release) -> Bundle | None:
        entry = release.content
        if isinstance(entry, Bundle):
            return entry
        if release.name in self._by_name or entry is None:
            return self._by_name.get(release.name)
        key = entry.name, entry.image
        if self._unpacked.get(key) is None:
            self._unpacked[key] = self._embedded(entry)
        return self._unpacked[key]

    def in_a_real_file(self, location: Location) -> Location:
        """A manifest that a catalog embeds has no file, so its entry is pointed at instead."""
        origin = self._origins.get(location.path.rpartition("/manifests/")[0])
        return origin.node["name"].location if origin else location

    def _embedded(self, entry: CatalogBundle) -> Bundle | None:
        try:
            files = {
                f"manifests/{index}.json": base64.b64decode(value["data"].text)
                for index, value in enumerate(entry.properties("olm.bundle.object"))
            }
        except ValueError:
            return None
        bundle = Bundle(MemoryTree(files, f"{entry.node.file.path}#{entry.name}"))
        # Some catalogs embed the CSV alone, which would read as a bundle that dropped its CRDs.
        if bundle.csv is None or (bundle.csv.owned_crds and not bundle.crds):
            return None
        self._origins[bundle.path] = entry
        return bundle
