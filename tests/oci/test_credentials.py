import base64
import json
import os

import pytest

from olmtool.oci.credentials import find_login
from olmtool.oci.failures import LoginError
from tests.support.mock_registry import assert_no_secret, everything_in, isolate

HOST = "registry.example"


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))


def auths(**passwords):
    encoded = {key: base64.b64encode(f"me:{p}".encode()).decode() for key, p in passwords.items()}
    return {"auths": {key: {"auth": auth} for key, auth in encoded.items()}}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


@pytest.fixture
def config(tmp_path):
    return lambda content: write(tmp_path / ".docker/config.json", content)


@pytest.fixture
def helper(tmp_path):
    def install(name, script):
        write(tmp_path / f"docker-credential-{name}", f"#!/bin/sh\n{script}".encode()).chmod(0o755)

    return install


def test_the_first_place_with_a_match_wins(tmp_path, monkeypatch):
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(tmp_path / "named.json"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    names = ["named.json", ".docker/config.json", "run/containers/auth.json"]
    names.append(".config/containers/auth.json")
    for name in names:
        write(tmp_path / name, auths(**{HOST: name}))
    for name in names:
        assert find_login(HOST, "a").password == name
        write(tmp_path / name, auths(**{"other.example": "not-this"}))
    assert find_login(HOST, "a") is None


def test_podmans_file_when_there_is_no_login_session(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    write(tmp_path / f"run-containers/{os.getuid()}/auth.json", auths(**{HOST: "in-ci"}))
    assert find_login(HOST, "a").password == "in-ci"
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    assert find_login(HOST, "a") is None


def test_the_inline_variable_outranks_dockers_file(config, monkeypatch):
    config(auths(**{HOST: "from-file"}))
    monkeypatch.setenv("DOCKER_AUTH_CONFIG", json.dumps(auths(**{HOST: "in:line"})))
    assert find_login(HOST, "a").password == "in:line"


@pytest.mark.parametrize(
    ("key", "host", "matches"),
    [
        (f"https://{HOST}/v2/", HOST, True),
        (f"{HOST}/org", HOST, True),
        (f"{HOST}/org/repo", HOST, True),
        ("https://index.docker.io/v1/", "docker.io", True),
        ("docker.io/org", "docker.io", True),
        (f"{HOST}/or", HOST, False),
        (f"{HOST}:5000", HOST, False),
        (HOST, f"{HOST}:5000", False),
        (HOST, f"{HOST}.example", False),
    ],
)
def test_keys(config, key, host, matches):
    config(auths(**{key: "s3cret"}))
    assert bool(find_login(host, "org/repo")) == matches


def test_the_longest_namespace_wins(config):
    config(auths(**{HOST: "for-host", f"{HOST}/org": "for-org"}))
    assert find_login(HOST, "org/repo").password == "for-org"
    assert find_login(HOST, "else/repo").password == "for-host"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(config, encoding):
    config(json.dumps(auths(**{HOST: "s3cret"}), indent=2).replace("\n", "\r\n").encode(encoding))
    login = find_login(HOST, "a")
    assert login.password == "s3cret"
    assert_no_secret(repr(login))


@pytest.mark.parametrize("content", [b"", b"{}", {"auths": None}, {"auths": {HOST: {}}}])
def test_nothing_in_a_file_is_no_login(config, content):
    config(content)
    assert find_login(HOST, "a") is None


@pytest.mark.parametrize(
    "content",
    [
        b'{"auths": {"registry.example": {"auth": "s3cret"',
        b"s3cret",
        b"\xff s3cret",
        ["s3cret"],
        {"auths": ["s3cret"]},
        {"auths": {HOST: "s3cret"}},
        {"auths": {HOST: {"auth": "s3cret"}}},
        {"credsStore": "../s3cret"},
    ],
)
def test_a_malformed_file_is_named_without_its_content(config, content):
    path = config(content)
    with pytest.raises(LoginError) as raised:
        find_login(HOST, "a")
    assert str(path) in raised.value.message
    assert_no_secret(everything_in(raised.value))


def test_a_hosts_helper_then_the_store_then_the_file(config, helper):
    helper("own", """read server; echo '{"Username": "me", "Secret": "'$1-$server'"}'""")
    helper("store", """echo '{"Username": "<token>", "Secret": "s3cret"}'""")
    helper("empty", "echo credentials not found in native keychain; exit 1")
    settings = {**auths(**{HOST: "from-file"}), "credsStore": "store"}
    config({**settings, "credHelpers": {HOST: "own", "docker.io": "own"}})
    assert find_login(HOST, "a").password == f"get-{HOST}"
    assert find_login("docker.io", "a").password == "get-https://index.docker.io/v1/"
    config(settings)
    assert find_login(HOST, "a").identity_token == "s3cret"
    config({**settings, "credsStore": "empty"})
    assert find_login(HOST, "a").password == "from-file"


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "is not on PATH"),
        ("echo s3cret; echo s3cret >&2; exit 3", "exit 3"),
        ("echo s3cret", "printed no login"),
    ],
)
def test_a_failing_helper_is_reported_without_its_output(config, helper, script, said):
    config({"credsStore": "broken"})
    if script:
        helper("broken", script)
    with pytest.raises(LoginError, match=f"docker-credential-broken .*{said}") as raised:
        find_login(HOST, "a")
    assert_no_secret(everything_in(raised.value))
