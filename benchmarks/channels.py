"""Made-up catalogs, to show how the time grows with the length of a channel."""

import json
from pathlib import Path


def write_long_channel(directory: Path, length: int) -> Path:
    """Each entry replaces the one before, and its range covers the later half of those before it.

    The declared edges thus grow with the square of the length, and no two ranges are alike.
    """
    entries, bundles = [], []
    for minor in range(length):
        version = f"1.{minor}.0"
        name = f"demo.v{version}"
        edges = {
            "replaces": f"demo.v1.{minor - 1}.0",
            "skipRange": f">=1.{minor // 2}.0 <{version}",
        }
        entries.append({"name": name, **(edges if minor else {})})
        package = {"type": "olm.package", "value": {"packageName": "demo", "version": version}}
        fields = {"image": f"example.com/demo:{version}", "properties": [package]}
        bundles.append({"schema": "olm.bundle", "package": "demo", "name": name, **fields})
    objects = [
        {"schema": "olm.package", "name": "demo", "defaultChannel": "stable"},
        {"schema": "olm.channel", "package": "demo", "name": "stable", "entries": entries},
        *bundles,
    ]
    path = directory / f"channel-{length}.json"
    path.write_text("\n".join(json.dumps(each, indent=4) for each in objects))
    return path
