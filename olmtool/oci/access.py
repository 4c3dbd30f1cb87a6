"""How registries are reached. Importing this loads no HTTP library."""

from collections.abc import Callable
from typing import NamedTuple


class RegistryAccess(NamedTuple):
    plain_http: bool = False
    """Loopback needs no flag for it."""
    skip_tls_verify: bool = False
    ca_file: str | None = None
    use_cache: bool = True
    on_note: Callable[[str], None] | None = None
    """Told of a registry's warnings and of long waits."""
    on_transfer: Callable[[int, int], None] | None = None
    """Told how many bytes are done, and how many are known of so far."""
