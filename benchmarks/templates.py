"""A template whose bundle images are on a real registry, on loopback."""

import atexit
import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.data import Data
from benchmarks.measure import NotInstalled


def publish_template(data: Data, package: str, count: int) -> Path:
    """A basic template of the package's newest bundles. The registry runs until the exit."""
    for program in ("docker-registry", "opm"):
        if not shutil.which(program):
            raise NotInstalled(f"{program} is not on PATH")
    # Late, because what this process has loaded counts towards the peak of those that it starts.
    from olmtool.bundle.image import bundle_image
    from olmtool.catalog.package_directory import PackageDirectory
    from olmtool.core.tree import DiskTree
    from olmtool.oci.access import RegistryAccess
    from olmtool.oci.registry import Registry, parse_target
    from tests.support.registry import running_registry

    running = ExitStack()
    atexit.register(running.close)
    host = running.enter_context(running_registry(data.scratch / "registry")).host
    client = Registry(RegistryAccess(use_cache=False))
    directory = PackageDirectory(DiskTree(data.unpack(f"hub/operators/{package}")))
    entries = []
    for number, bundle in enumerate(directory.by_version[-count:]):
        image = f"{host}/{package}:{number}"
        client.push(bundle_image(bundle), parse_target(image))
        entries.append({"schema": "olm.bundle", "image": image})
    template = data.scratch / "template.json"
    template.write_text(json.dumps({"schema": "olm.template.basic", "entries": entries}))
    return template


def in_a_clean_home(argv: Sequence[str | Path], data: Data) -> list[str | Path]:
    """With no logins, a cache in the run's own folder, and the policy that opm needs to pull."""
    home = data.scratch / "home"
    policy = home / ".config/containers/policy.json"
    policy.parent.mkdir(parents=True, exist_ok=True)
    policy.write_text(json.dumps({"default": [{"type": "insecureAcceptAnything"}]}))
    script = 'XDG_CACHE_HOME="$PWD/cache" exec "$@"'
    return ["env", f"HOME={home}", "sh", "-c", script, "sh", *argv]
