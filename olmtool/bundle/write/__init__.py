"""From assembled manifests to the files of a bundle directory and its Dockerfile."""

from olmtool.bundle.write.manifests import manifest_stream
from olmtool.bundle.write.metadata import Metadata
from olmtool.bundle.write.plan import Plan, plan_bundle

__all__ = ["Metadata", "Plan", "manifest_stream", "plan_bundle"]
