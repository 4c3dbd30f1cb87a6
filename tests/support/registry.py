"""The real CNCF registry on loopback: anonymous, or with TLS and a password."""

import base64
import http.client
import json
import re
import secrets
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.outside import require_program

USERNAME, PASSWORD = "releaser", "correct-horse-battery"
# The registry takes only bcrypt, which the standard library lacks. This is the cheapest cost.
_PASSWORD_HASH = "$2b$04$abcdefghijklmnopqrstuupOWRSKKNe562z1DsLEArFuJDHVyRIMa"
_ACCESS_LINE = re.compile(r'\] "([A-Z]+) (\S+) HTTP/[\d.]+" (\d+)')
_PATIENCE_SECONDS = 60


class Served(NamedTuple):
    method: str
    url: str
    status: int


class RunningRegistry(NamedTuple):
    host: str
    directory: Path
    ca_file: str | None = None
    username: str = ""
    password: str = ""

    def repository(self):
        """A name that no other test uses, as `host/path`."""
        return f"{self.host}/test/r{secrets.token_hex(6)}"

    def log_in(self, folder):
        """Writes what `docker login` would. Returns `folder`, as the value for DOCKER_CONFIG."""
        auth = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.json").write_text(json.dumps({"auths": {self.host: {"auth": auth}}}))
        return str(folder)

    def stored(self, digest):
        """The file in which the registry keeps a blob or a manifest."""
        algorithm, _, hashed = digest.partition(":")
        blobs = self.directory / "data/docker/registry/v2/blobs"
        return blobs / algorithm / hashed[:2] / hashed / "data"

    @contextmanager
    def recording(self):
        """A list that holds, after the block, what was served during it."""
        served, start = [], len(self._served())
        yield served
        served.extend(self._served()[start:])

    def _served(self):
        # A request is logged after its reply, so wait for one of our own to appear.
        marker = f"/?marker={secrets.token_hex(8)}"
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while marker not in (log := (self.directory / "access.log").read_text()):
            assert time.monotonic() < deadline, f"no answer; see the logs in {self.directory}"
            with suppress(OSError):
                self._get(marker)
            time.sleep(0.02)
        lines = _ACCESS_LINE.findall(log)
        return [Served(verb, url, int(code)) for verb, url, code in lines if "?marker=" not in url]

    def _get(self, url):
        if self.ca_file:
            context = ssl.create_default_context(cafile=self.ca_file)
            connection = http.client.HTTPSConnection(self.host, context=context, timeout=10)
        else:
            connection = http.client.HTTPConnection(self.host, timeout=10)
        try:
            connection.request("GET", url)
            connection.getresponse().read()
        finally:
            connection.close()


def _make_certificates(directory):
    new = [require_program("openssl"), "req", "-x509", "-nodes", "-days", "2"]
    new += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    authority = "-subj /CN=test-ca -keyout ca.key -out ca.crt -addext keyUsage=critical,keyCertSign"
    server = (
        "-subj /CN=registry -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1,DNS:localhost -addext basicConstraints=CA:FALSE"
    )
    for options in (authority, server):
        subprocess.run([*new, *options.split()], cwd=directory, check=True, capture_output=True)


@contextmanager
def running_registry(directory, secure=False):
    """With its data and logs in `directory`."""
    program = require_program("docker-registry")
    directory.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = RunningRegistry(f"127.0.0.1:{listener.getsockname()[1]}", directory)
    config = {
        "version": "0.1",
        "log": {"level": "error"},
        "storage": {"filesystem": {"rootdirectory": str(directory / "data")}},
        "http": {"addr": server.host, "secret": secrets.token_hex(8)},
    }
    if secure:
        _make_certificates(directory)
        (directory / "htpasswd").write_text(f"{USERNAME}:{_PASSWORD_HASH}\n")
        config["http"]["tls"] = {"certificate": "tls.crt", "key": "tls.key"}
        config["auth"] = {"htpasswd": {"realm": "test", "path": "htpasswd"}}
        server = RunningRegistry(
            server.host, directory, str(directory / "ca.crt"), USERNAME, PASSWORD
        )
    (directory / "config.json").write_text(json.dumps(config))
    with (directory / "access.log").open("wb") as out, (directory / "error.log").open("wb") as err:
        # It reads every REGISTRY_* variable as a setting, REGISTRY_AUTH_FILE too.
        process = subprocess.Popen(
            [program, "serve", "config.json"], cwd=directory, env={}, stdout=out, stderr=err
        )
    try:
        server._served()
        yield server
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """One for the whole session, so take a name from `registry.repository()`."""
    with running_registry(tmp_path_factory.mktemp("registry")) as server:
        yield server


@pytest.fixture(scope="session")
def secure_registry(tmp_path_factory):
    """Needs `ca_file` (SSL_CERT_FILE for Go programs), and DOCKER_CONFIG set to `log_in(...)`."""
    with running_registry(tmp_path_factory.mktemp("secure-registry"), secure=True) as server:
        yield server
