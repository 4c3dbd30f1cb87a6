import pytest

from olmtool.core.errors import UsageError
from tests.support.assembling import IMAGE, Built, base, container, deployment

NEW = "example.com/released:1.2.0"
PROXY, DB = "example.com/kube-rbac-proxy:1", "example.com/db:1"
OPERATOR = deployment(
    containers=[container("proxy", PROXY), container("main", env={"RELATED_IMAGE_DB": DB})]
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (None, (PROXY, NEW, DB)),
        ("main", (PROXY, NEW, DB)),
        ("acme/proxy", (NEW, IMAGE, DB)),
        ("RELATED_IMAGE_DB", (PROXY, IMAGE, NEW)),
        ("example.com/db", (PROXY, IMAGE, NEW)),
    ],
)
def test_an_image_is_replaced_by_name(name, expected):
    built = Built(base(annotations={"containerImage": "stale"}), OPERATOR, images=[(name, NEW)])
    proxy, main = built.pods[0]["containers"]
    assert (proxy["image"], main["image"], main["env"][0]["value"]) == expected
    assert built.annotations["containerImage"] == expected[1]
    assert built.spec["relatedImages"] == [{"name": "db", "image": expected[2]}]


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ([("mian", NEW)], "matches no container"),
        ([(None, "Not An Image")], "not an image reference"),
        ([(None, NEW), (None, DB)], "more than one image"),
    ],
)
def test_an_image_that_cannot_be_applied_is_refused(images, message):
    with pytest.raises(UsageError, match=message):
        Built(OPERATOR, images=images)


def test_the_operator_is_not_guessed_among_equals():
    equals = deployment(containers=[container("a", DB), container("b")])
    with pytest.raises(UsageError, match="cannot tell which container"):
        Built(equals, images=[(None, NEW)])


def test_related_images_merge_with_the_base_once_each():
    written = [{"name": "z", "image": PROXY}, {"name": "db", "image": "example.com/db:0"}]
    env = {"RELATED_IMAGE_DB": DB, "RELATED_IMAGE_DB_AGAIN": DB}
    built = Built(base(relatedImages=written), deployment(containers=[container(env=env)]))
    assert built.spec["relatedImages"] == [{"name": "db", "image": DB}, written[0]]
