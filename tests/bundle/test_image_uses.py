import pytest

from olmtool.bundle.image_uses import image_uses
from tests.support.bundles import IMAGE, Draft

WATER = "example.com/tea/water:1.0"
PINNED = f"example.com:5000/water:1.0@sha256:{'0' * 64}"


@pytest.mark.parametrize(
    ("text", "images"),
    [
        (f"Runs {WATER}.", [WATER]),
        (f'{{"script": "pull\\n{WATER}", "image":"{PINNED}"}}', [WATER, PINNED]),
        (f"https://{WATER}", []),
        (f"user@{WATER}", []),
        (f"{WATER}-${{SUFFIX}}", []),
        ("db.example.com:5432/tea redis:6379 10.0.0.0/8:80 tea.example.com/v1", []),
    ],
)
def test_only_what_is_surely_an_image_is_found_in_an_annotation(text, images):
    draft = Draft()
    draft.deployment["spec"]["template"]["metadata"]["annotations"] = {"note": text}
    assert [use.image for use in image_uses(draft.load().csv) if use.image != IMAGE] == images
