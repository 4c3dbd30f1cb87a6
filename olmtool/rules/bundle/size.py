"""The limits on a whole bundle and on one of its objects."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from olmtool.bundle.model import Bundle
from olmtool.bundle.size import SIZE_LIMIT
from olmtool.core.document import Node
from olmtool.core.findings import Severity
from olmtool.core.location import Location
from olmtool.core.memo import IdentityMemo
from olmtool.core.rule import Fault
from olmtool.rules.subjects import BUNDLE

_ETCD_LIMIT = 1536 * 1024
_STORED = IdentityMemo[tuple[int, int]](256)
_SHRINK = "descriptions in CRDs are the usual bulk (controller-gen: `crd:maxDescLen=0`)"


class _Measure(NamedTuple):
    fault: Fault
    exceeded: bool


@BUNDLE.rule("bundle/size-exceeded", Severity.ERROR)
def size_exceeded(bundle: Bundle) -> Iterator[Fault]:
    """The compressed manifests fit in 1 MiB, and no object is too large to store.

    OLM v0 unpacks a bundle into one ConfigMap, each file in gzip and base64, and cannot install
    one that does not fit. A cluster also refuses a ConfigMap or Secret with over 1 MiB of data
    and, with etcd's default limit, any object over 1.5 MiB.
    """
    return (measure.fault for measure in _large(bundle) if measure.exceeded)


@BUNDLE.rule("bundle/size-near-limit", Severity.WARNING)
def size_near_limit(bundle: Bundle) -> Iterator[Fault]:
    """The compressed manifests take at most 85% of their limit, and no object is over 1 MiB.

    The bundle still installs, but a few more fields in a CRD may give a release that does not.
    """
    return (measure.fault for measure in _large(bundle) if not measure.exceeded)


def _large(bundle: Bundle) -> Iterator[_Measure]:
    """The bundle and each object, if it is near its limit or over it."""
    if sizes := bundle.packed_sizes:
        total = sum(sizes.values())
        largest = ", ".join(f"{file.name} ({size:,})" for file, size in list(sizes.items())[:3])
        message = f"compressed, the manifests take {_share(total, SIZE_LIMIT)}; largest: {largest}"
        at = Location(bundle.manifests_tree.path)
        yield _Measure(Fault(message, at, f"shrink those files; {_SHRINK}"), total > SIZE_LIMIT)
    for node in bundle.objects:
        if len(node.file.content) > SIZE_LIMIT:
            size, limit = _STORED.get(node.value) or _STORED.put(node.value, _stored_size(node))
            if size > SIZE_LIMIT:
                message = f"in the cluster, this {node['kind'].text} takes {_share(size, limit)}"
                fault = Fault(message, node.file.location, f"shrink or split it; {_SHRINK}")
                yield _Measure(fault, size > limit)


def _stored_size(node: Node) -> tuple[int, int]:
    """The size that the cluster counts, and its limit."""
    kind = node["kind"].text
    if kind not in ("ConfigMap", "Secret"):
        stored = json.dumps(node.value, separators=(",", ":"), ensure_ascii=False)
        return len(stored.encode()), _ETCD_LIMIT
    plain, encoded = ("stringData", "data") if kind == "Secret" else ("data", "binaryData")
    size = sum(len(value.text.encode()) for _, value in node[plain].entries())
    return size + sum(len(value.text) * 3 // 4 for _, value in node[encoded].entries()), SIZE_LIMIT


def _share(size: int, limit: int) -> str:
    return f"{size:,} bytes, {size / limit:.0%} of the limit of {limit:,}"
