"""From an operator's plain manifests to the manifests of its bundle, with no I/O."""

from olmtool.bundle.assemble.steps import assemble

__all__ = ["assemble"]
