"""Made-up input of any size, to show how time and memory grow."""

import json
from pathlib import Path

_EXAMPLE = Path(__file__).resolve().parents[1] / "bundle"
_SPEC = "\n          spec:\n            properties:\n"
_FIELD = """\
              group{number}:
                description: Group {number} is like no other, so no reader can skip it as known.
                properties:
                  size{number}:
                    maximum: {number}
                    type: integer
                type: object
"""


def write_package(directory: Path, releases: int, fields: int) -> Path:
    """Releases of the example operator. Each replaces the one before, and relaxes a bound."""
    package = directory / f"package-{releases}-{fields}" / "beacon-operator"
    added = "".join(_FIELD.format(number=number) for number in range(fields))
    for minor in range(releases):
        edits = {
            "  replaces: beacon-operator.v1.1.0\n": "  replaces: BEFORE\n" if minor else "",
            "1.2.0": f"2.{minor}.0",
            "BEFORE": f"beacon-operator.v2.{minor - 1}.0",
            _SPEC: _SPEC + added,
            "maximum: 0\n": f"maximum: {minor}\n",
        }
        for source in _EXAMPLE.glob("*/*.yaml"):
            text = source.read_text()
            for old, new in edits.items():
                text = text.replace(old, new)
            target = package / f"2.{minor}.0" / source.relative_to(_EXAMPLE)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text)
    return package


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
