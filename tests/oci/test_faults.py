"""Pushes and pulls finish or fail cleanly, and each credential stays with its own server."""

import logging
import math
import random

import pytest

from olmtool.core.image_reference import ImageReference
from olmtool.oci.access import RegistryAccess
from olmtool.oci.content import Blob
from olmtool.oci.failures import RegistryError
from olmtool.oci.image import Image
from olmtool.oci.media_types import DOCKER
from olmtool.oci.registry import Registry
from tests.support import mock_registry as m
from tests.support.mock_registry import Reply

LAYER = random.Random(1).randbytes(700_000)
ECHO = f"<Error><SignatureProvided>{m.SIGNATURE}</SignatureProvided></Error>".encode()
FAULTS = {
    "429": Reply(429, {"Retry-After": "0"}),
    "500": Reply(500, {}, ECHO),
    "503": Reply(503),
    "drop": m.DROP,
}


def image_of(content):
    layer = Blob.of("application/vnd.docker.image.rootfs.diff.tar.gzip", content)
    return Image.of(DOCKER, {"os": "linux", "architecture": "amd64"}, [layer])


IMAGE, OLD_IMAGE = image_of(LAYER), image_of(b"old")


def cases(steps, extra):
    named = [(step, name, fault) for step in steps for name, fault in FAULTS.items()]
    named += [(step, fault, fault) for step, fault in extra]
    return [pytest.param(step, fault, id=f"{step}-{name}") for step, name, fault in named]


PUSH = cases(
    ["tokens", "registry HEAD .*/blobs/", "POST .*uploads", "PUT .*uploads", "PUT .*manifests"],
    [
        ("PUT .*uploads", m.DROP_MID_UPLOAD),
        ("PUT .*manifests", m.DROP_MID_UPLOAD),
        ("registry POST", m.EXPIRE),
        ("PUT .*manifests", m.EXPIRE),
    ],
)
PULL = cases(
    ["tokens", "GET .*manifests", "registry GET .*blobs", "store GET"],
    [
        ("GET .*manifests", m.DROP_MID_ANSWER),
        ("store GET", m.DROP_MID_ANSWER),
        ("tokens", m.DROP_MID_ANSWER),
        ("registry GET .*blobs", m.EXPIRE),
    ],
)


@pytest.fixture
def mock(monkeypatch, tmp_path, capfd, caplog):
    m.isolate(monkeypatch, tmp_path)
    caplog.set_level(logging.INFO)
    with m.running_mock() as mock:
        mock.redirect = True
        mock.log_in(monkeypatch)
        yield mock
    assert not any("Authorization" in seen.headers for seen in mock.seen_by("store"))
    assert m.BASIC not in str([seen.headers for seen in mock.seen_by("registry")])
    assert "Bearer" not in str([seen.headers for seen in mock.seen_by("tokens")])
    m.assert_no_secret(str(capfd.readouterr()) + str(caplog.get_records("call")))


def client():
    return Registry(RegistryAccess(use_cache=False, on_note=print))


def target(mock):
    return ImageReference(mock.host, "org/app", "v1", "")


def push(mock, image=IMAGE):
    return client().push(image, target(mock))


def pull(mock):
    return client().pull(target(mock)).layers[0].read()


def tagged(mock):
    return mock.manifests["org/app", "v1"][1]


def fails_cleanly(action, mock):
    with pytest.raises(RegistryError) as raised:
        action(mock)
    assert "127.0.0.1" in raised.value.message and raised.value.help
    m.assert_no_secret(m.everything_in(raised.value))
    return raised.value


@pytest.mark.parametrize(("step", "fault"), PUSH)
def test_a_push_gets_past_a_passing_fault(mock, step, fault):
    mock.fail(step, fault, times=1 if fault == m.EXPIRE else 2)
    assert push(mock) == IMAGE.descriptor.digest
    assert mock.injected
    assert tagged(mock) == IMAGE.manifest and LAYER in mock.blobs.values()


@pytest.mark.parametrize(("step", "fault"), [c for c in PUSH if "HEAD" not in c.id])
def test_a_push_under_a_lasting_fault_moves_no_tag(mock, step, fault):
    push(mock, OLD_IMAGE)
    mock.fail(step, fault, times=math.inf)
    fails_cleanly(push, mock)
    assert tagged(mock) == OLD_IMAGE.manifest


@pytest.mark.parametrize("redirect", [True, False])
@pytest.mark.parametrize("step", ["PUT .*uploads", "PUT .*manifests/v1"])
def test_a_push_whose_answer_is_lost(mock, step, redirect):
    mock.redirect = redirect
    mock.fail(step, m.DROP_WHEN_DONE)
    push(mock)
    assert mock.injected and pull(mock) == LAYER


def test_a_token_that_expires_at_the_upload(mock):
    mock.redirect = False
    mock.fail(f"PUT .*{IMAGE.layers[0].descriptor.digest[7:]}", m.EXPIRE)
    push(mock)
    assert mock.injected and pull(mock) == LAYER


def test_ctrl_c_in_a_push_moves_no_tag(mock):
    def interrupted():
        yield LAYER[:300_000]
        yield LAYER[300_000:600_000]
        raise KeyboardInterrupt

    push(mock, OLD_IMAGE)
    with pytest.raises(KeyboardInterrupt):
        push(mock, Image.of(DOCKER, {}, [IMAGE.layers[0]._replace(source=interrupted)]))
    assert tagged(mock) == OLD_IMAGE.manifest


@pytest.mark.parametrize(("step", "fault"), PULL)
def test_a_pull_gets_past_a_passing_fault(mock, step, fault):
    push(mock)
    mock.fail(step, fault, times=1 if fault == m.EXPIRE else 2)
    assert pull(mock) == LAYER
    assert mock.injected


@pytest.mark.parametrize(("step", "fault"), PULL)
def test_a_pull_under_a_lasting_fault_fails_cleanly(mock, step, fault):
    push(mock)
    mock.fail(step, fault, times=math.inf)
    fails_cleanly(pull, mock)


def test_a_broken_download_from_a_store_that_ignores_ranges(mock):
    push(mock)
    mock.ranges = False
    mock.fail("store GET", m.DROP_MID_ANSWER, times=2)
    assert pull(mock) == LAYER
    assert len(mock.injected) == 2


@pytest.mark.parametrize(
    ("action", "step", "fault"),
    [
        (pull, "GET /v2/$", m.HANG),
        (pull, "tokens", m.HANG),
        (pull, "GET .*manifests", m.HANG_MID_ANSWER),
        (pull, "store GET", m.HANG_MID_ANSWER),
        (pull, "GET .*manifests", m.TRICKLE),
        (pull, "store GET", m.TRICKLE),
        (push, "PUT .*uploads", m.HANG),
    ],
)
def test_a_registry_that_hangs(mock, monkeypatch, action, step, fault):
    push(mock, IMAGE if action is pull else OLD_IMAGE)
    monkeypatch.setenv("OLMTOOL_REGISTRY_TIMEOUT", "0.2")
    mock.fail(step, fault, times=math.inf)
    error = fails_cleanly(action, mock)
    assert "timed out" in error.message and "OLMTOOL_REGISTRY_TIMEOUT" in error.help


def test_a_write_that_is_redirected_to_a_page_is_no_success(mock):
    mock.fail("PUT .*manifests/v1", Reply(303, {"Location": "/login"}))
    assert "303" in fails_cleanly(push, mock).message
