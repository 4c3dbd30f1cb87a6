"""Running commands on a folder of valid files, of which one node at a time is wrong."""

import base64
import json
import shlex
import shutil
import socket
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from olmtool.core.yaml.writer import dump_yaml
from tests.support.cli import olmtool
from tests.support.hubs import commit_all, git
from tests.support.mutations import HUGE, KEYS

HUB = "hub"
"""A folder of this name becomes a git repository, with its files committed."""


class Stream(list):
    """The documents of one file."""


class JsonText(list):
    """A list that stands in its file as a string of JSON, as `alm-examples` does."""


class Base64Json(dict):
    """A manifest as an `olm.bundle.object` holds it."""


def encode(path, content, as_json=False):
    if isinstance(content, bytes):
        return content
    documents = [_plain(each) for each in (content if type(content) is Stream else [content])]
    if as_json or path.endswith(".json"):
        text = "".join(json.dumps(each, indent=1) + "\n" for each in documents)
    else:
        text = "---\n".join(dump_yaml(each, sort_keys=False) for each in documents)
    for key in KEYS:
        text = text.replace(key.placeholder, key.yaml)
    return text.encode()


def _plain(value):
    if isinstance(value, dict):
        plain = {key: _plain(child) for key, child in value.items()}
        is_packed = type(value) is Base64Json
        return base64.b64encode(json.dumps(plain).encode()).decode() if is_packed else plain
    if isinstance(value, list):
        plain = [_plain(child) for child in value]
        return json.dumps(plain) if type(value) is JsonText else plain
    return value


class Scenario(NamedTuple):
    mutable: dict
    """The files to mutate, by path, as data."""
    fixed: dict
    """The other files, as data or bytes."""
    commands: list[str]
    """Each of them gets as far as a result on the files as they are."""
    arrange: Callable = dict
    """From the encoded files to those on disk."""


class Stage:
    """A scenario's files in the working directory, which are put back after each command."""

    def __init__(self, scenario, registry_host):
        self.scenario, self._host = scenario, registry_host.encode()
        files = scenario.fixed | scenario.mutable
        self._valid = {path: encode(path, content) for path, content in files.items()}
        self._has_hub = any(path.startswith(f"{HUB}/") for path in files)
        self._committed = None

    def run(self, command, mutation=None):
        """The result, and the files that the command wrote."""
        files = dict(self._valid)
        if mutation:
            path = mutation.path[0]
            del files[path]
            if path in (changed := mutation.applied_to(self.scenario.mutable)):
                files[path] = encode(path, changed[path], as_json=mutation.change is HUGE)
        files = {p: text.replace(b"mock.example.com", self._host) for p, text in files.items()}
        files = self.scenario.arrange(files)
        _mirror(files)
        if self._has_hub:
            self._commit({p: text for p, text in files.items() if p.startswith(f"{HUB}/")})
        result = olmtool(*shlex.split(command))
        return result, {p: text for p, text in _on_disk().items() if files.get(p) != text}

    def _commit(self, files):
        if self._committed is None:
            commit_all(HUB)
        elif files != self._committed:
            git(HUB, "add", "--all")
            git(HUB, "commit", "-qm", "Change")
        self._committed = files


def _on_disk(directory=Path()):
    files = {}
    for path in directory.iterdir():
        if not path.is_dir():
            files[str(path)] = path.read_bytes()
        elif path.name != ".git":
            files |= _on_disk(path)
    return files


def _mirror(files):
    wanted = {path.partition("/")[0] for path in files}
    for path in Path().iterdir():
        if path.is_dir() and path.name not in wanted:
            shutil.rmtree(path)
    present = _on_disk()
    for path in present.keys() - files.keys():
        Path(path).unlink()
    for path, content in files.items():
        if present.get(path) != content:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(content)


def reach_only(monkeypatch, host):
    """A wrong value may read as the name of an image. No such name is looked up."""
    look_up = socket.getaddrinfo

    def guarded(name, port, *arguments, **options):
        if f"{name}:{port}" != host:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up(name, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("OLMTOOL_REGISTRY_RETRIES", "0")
