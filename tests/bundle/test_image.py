import os
import time

import pytest

from olmtool.bundle.format import CHANNELS_KEY, PACKAGE_KEY
from olmtool.bundle.image import bundle_files, bundle_image
from olmtool.bundle.model import Bundle
from olmtool.core.errors import InputError, UsageError
from olmtool.core.tree import DiskTree
from olmtool.oci.content import ImagePlatform
from olmtool.oci.image import images_in
from tests.support.bundles import Draft
from tests.support.layers import image_with, members

ANNOTATIONS = "metadata/annotations.yaml"


def test_the_digest_ignores_time_folder_and_umask(tmp_path, monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    digests = set()
    for name, umask, now in (("one", 0o022, 1e9), ("other/two", 0o077, 2e9)):
        previous = os.umask(umask)
        try:
            directory = Draft().write(tmp_path / name)
        finally:
            os.umask(previous)
        for path in directory.rglob("*"):
            os.utime(path, (now, now))
        monkeypatch.setattr(time, "time", lambda now=now: now)
        digests.add(bundle_image(Bundle(DiskTree(directory))).descriptor.digest)
    assert len(digests) == 1


def test_the_layer_holds_the_bundle_alone_for_any_user(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    draft = Draft()
    draft.put("tests/scorecard/config.yaml", "kind: Configuration\n")
    expected = draft.contents()
    draft.put("tests/other.yaml", "a: b")
    draft.put("bundle.Dockerfile", "FROM scratch")
    image = bundle_image(draft.load())
    entries = members(image.layers[0])
    assert set(entries) == {*expected, "manifests", "metadata", "tests", "tests/scorecard"}
    stats = {(e.isdir(), e.mode, e.uid, e.uname, e.mtime) for e in entries.values()}
    assert stats == {(True, 0o755, 0, "", 86400), (False, 0o644, 0, "", 86400)}
    assert image.settings["created"].text == "1970-01-02T00:00:00Z"
    assert bundle_files(image) == expected


def test_labels_repeat_the_annotations_as_typed():
    draft = Draft()
    draft.put(ANNOTATIONS, f"annotations:\n  {PACKAGE_KEY}: kettle\n  {CHANNELS_KEY}: 4.10\n")
    image = bundle_image(draft.load(), labels={"team": "tea", PACKAGE_KEY: "kettle"})
    assert image.labels == {PACKAGE_KEY: "kettle", CHANNELS_KEY: "4.10", "team": "tea"}
    with pytest.raises(UsageError, match=r"annotations\.yaml has '4\.10'"):
        bundle_image(draft.load(), labels={CHANNELS_KEY: "beta"})


def test_platforms_share_one_layer_in_any_order():
    platforms = [ImagePlatform("linux", "s390x"), ImagePlatform("linux", "amd64")]
    index = bundle_image(Draft().load(), platforms=platforms)
    assert {image.platform for image in images_in(index)} == set(platforms)
    assert len({image.layers[0].descriptor for image in images_in(index)}) == 1
    assert bundle_image(Draft().load(), platforms=platforms[::-1] * 2).manifest == index.manifest


@pytest.mark.parametrize(
    ("path", "message"), [("manifests/.wh.a", "deleted file"), (ANNOTATIONS, "has no")]
)
def test_what_cannot_be_an_image_is_refused(path, message):
    draft = Draft()
    draft.put(path, "{}")
    with pytest.raises(InputError, match=message):
        bundle_image(draft.load())


def test_an_unreadable_file_is_not_packed_as_empty(tmp_path):
    (Draft().write(tmp_path) / "manifests/gone.yaml").symlink_to("missing")
    with pytest.raises(InputError, match=r"gone\.yaml"):
        bundle_image(Bundle(DiskTree(tmp_path)))


def test_an_image_without_the_label_is_no_bundle():
    assert bundle_files(image_with({"manifests/a": b""})) is None
