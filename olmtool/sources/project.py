"""The `PROJECT` file that kubebuilder and operator-sdk scaffold."""

from pathlib import Path
from typing import NamedTuple

from olmtool.core.tree import read_file

PROJECT_FILE = "PROJECT"


class Project(NamedTuple):
    name: str | None = None
    layout: str = "unknown"


def read_project(directory: Path = Path()) -> Project:
    """Takes every layout version, and keys that it does not know. The file may be absent."""
    path = directory / PROJECT_FILE
    if not path.is_file():
        return Project()
    file = read_file(path)
    file.require_documents()
    layout = file.root["layout"]
    return Project(
        file.root["projectName"].literal or None,
        layout.text or ",".join(layout.texts) or Project().layout,
    )
