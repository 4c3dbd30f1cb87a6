"""Generate, check and release Kubernetes operator bundles and catalogs for OLM.

The names in `__all__` are the Python API (docs/python-api.md). Every submodule is internal.
"""

__version__ = "0.1.0"

__all__ = [
    "Finding",
    "GeneratedBundle",
    "OlmtoolError",
    "Report",
    "Severity",
    "diff",
    "generate_bundle",
    "validate",
]

# Every command imports this file, so the API loads on first use, and not even `typing` before.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from olmtool.api import (
        Finding,
        GeneratedBundle,
        OlmtoolError,
        Report,
        Severity,
        diff,
        generate_bundle,
        validate,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'olmtool' has no attribute {name!r}")
        from olmtool import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
