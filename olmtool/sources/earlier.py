"""Which earlier releases bear on a hop, told from the catalog without their manifests."""

from collections.abc import Iterable

from olmtool.bundle.model import Bundle
from olmtool.catalog.model import CatalogBundle
from olmtool.crd.model import Gvk
from olmtool.upgrade.model import Release


class OpenQuestions:
    """What the two ends of some hops cannot settle about the clusters that take them."""

    def __init__(self, hops: Iterable[tuple[Bundle, Bundle]]) -> None:
        self._dropped: set[Gvk] = set()
        """Versions that go, and that an earlier release may have stored."""
        self._arriving: set[tuple[str, str]] = set()
        """Kinds that come, and that an earlier release may have left behind."""
        for old, new in hops:
            had = {crd.name: crd for crd in old.crds}
            for crd in new.crds:
                if crd.name not in had:
                    self._arriving.add((crd.group, crd.kind))
                    continue
                self._dropped.update(
                    Gvk(crd.group, version.name, crd.kind)
                    for version in had[crd.name].versions
                    if not (version.storage or crd.version(version.name))
                )

    def turn_on(self, release: Release) -> bool:
        """A catalog has an `olm.gvk` for every version of every CRD, served or not."""
        entry = release.content
        listed = entry.properties("olm.gvk") if isinstance(entry, CatalogBundle) else []
        if not listed:
            return bool(self._dropped)
        apis = (Gvk(api["group"].text, api["version"].text, api["kind"].text) for api in listed)
        return any(api in self._dropped or (api.group, api.kind) in self._arriving for api in apis)
