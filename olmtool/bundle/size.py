"""How much of the one ConfigMap that OLM v0 unpacks a bundle into its manifests take."""

import zlib
from collections.abc import Iterable

from olmtool.core.document import SourceFile
from olmtool.core.memo import IdentityMemo

SIZE_LIMIT = 1024 * 1024
NEAR_LIMIT = SIZE_LIMIT * 85 // 100

_PACKED = IdentityMemo[int](512)


def packed_sizes_if_large(files: Iterable[SourceFile]) -> dict[SourceFile, int]:
    """Each file's size after gzip and base64, largest first; empty unless near the limit.

    Compressing is slow, so it stops as soon as the rest would fit even uncompressed.
    """
    sizes = {file: _base64_size(_gzip_bound(len(file.content))) for file in files}
    total = sum(sizes.values())
    for file, bound in _largest_first(sizes).items():
        if total <= NEAR_LIMIT:
            break
        sizes[file] = _PACKED.get(file.shared) or _PACKED.put(file.shared, _packed_size(file))
        total += sizes[file] - bound
    return _largest_first(sizes) if total > NEAR_LIMIT else {}


def _packed_size(file: SourceFile) -> int:
    return _base64_size(len(zlib.compress(file.content, wbits=31)))


def _largest_first(sizes: dict[SourceFile, int]) -> dict[SourceFile, int]:
    return dict(sorted(sizes.items(), key=lambda item: -item[1]))


def _gzip_bound(size: int) -> int:
    return size + size // 1000 + 32


def _base64_size(size: int) -> int:
    return (size + 2) // 3 * 4
