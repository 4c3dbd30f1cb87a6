import pytest

from olmtool.catalog.templates import expand_template, is_template
from olmtool.core.document import SourceFile
from olmtool.core.errors import InputError


def template(text):
    return SourceFile("template.yaml", text.encode()).root


def bundles_named_by(images):
    """An image is `PACKAGE:VERSION`."""
    return [
        {
            "schema": "olm.bundle",
            "name": f"v{version}",
            "package": package,
            "properties": [{"type": "olm.package", "value": {"version": version}}],
        }
        for package, version in (image.text.split(":") for image in images)
    ]


def semver(options="", **tiers):
    lines = [f"Schema: olm.semver\n{options}"]
    for tier, versions in tiers.items():
        lines += [f"{tier}:", "  Bundles:", *(f"  - Image: a:{v}" for v in versions.split())]
    return "\n".join(lines)


def expand(text):
    return expand_template(template(text), bundles_named_by)


def channels(objects):
    return {item["name"]: item["entries"] for item in objects if item["schema"] == "olm.channel"}


def test_only_the_last_of_each_minor_has_edges_and_none_crosses_a_major():
    both = "GenerateMajorChannels: true\nGenerateMinorChannels: true"
    found = channels(expand(semver(both, Stable="2.0.0 1.1.10 1.1.9 1.0.0 1.0.0-rc.1 1.2.0")))
    assert found["stable-v1"] == [
        {"name": "v1.0.0-rc.1"},
        {"name": "v1.0.0", "skips": ["v1.0.0-rc.1"]},
        {"name": "v1.1.9"},
        {"name": "v1.1.10", "replaces": "v1.0.0", "skips": ["v1.0.0-rc.1", "v1.1.9"]},
        {"name": "v1.2.0", "replaces": "v1.1.10", "skips": ["v1.0.0", "v1.0.0-rc.1", "v1.1.9"]},
    ]
    assert found["stable-v1.1"] == found["stable-v1"][2:4]
    assert found["stable-v2"] == found["stable-v2.0"] == [{"name": "v2.0.0"}]


MAJOR = "generateMajorChannels: true\n"
BOTH = f"{MAJOR}generateMinorChannels: true\n"
PREFER_MAJOR = f"{BOTH}defaultChannelTypePreference: major"


@pytest.mark.parametrize(
    ("text", "default"),
    [
        (semver(candidate="1.0.0 2.0.0", fast="1.0.0"), "fast-v1.0"),
        (semver(MAJOR, stable="1.0.0 1.1.0"), "stable-v1"),
        (semver(BOTH, stable="1.0.0"), "stable-v1.0"),
        (semver(PREFER_MAJOR, stable="1.0.0"), "stable-v1"),
        (semver(PREFER_MAJOR, stable="1.0.0 1.1.0"), "stable-v1.1"),
    ],
)
def test_the_default_channel(text, default):
    assert expand(text)[0]["defaultChannel"] == default


def test_a_bundle_in_several_tiers_appears_once():
    objects = expand(semver(fast="1.0.0", stable="1.0.0"))
    assert [item["name"] for item in objects] == ["a", "fast-v1.0", "stable-v1.0", "v1.0.0"]


BASIC = "schema: olm.template.basic\nentries:\n"


def test_a_basic_template_asks_for_all_images_at_once_and_passes_the_rest_through():
    asked = []

    def render(images):
        asked.append([(image.text, image.location.line) for image in images])
        return bundles_named_by(images)

    entries = "- {schema: olm.bundle, image: 'a:1'}\n- {schema: x, name: mine}\n"
    entries += "- {Schema: olm.bundle, Image: 'a:2', name: ignored}"
    objects = expand_template(template(BASIC + entries), render)
    assert asked == [[("a:1", 3), ("a:2", 5)]]
    assert [item["name"] for item in objects] == ["v1", "mine", "v2"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("schema: olm.template.substitutes", 1, "not supported"),
        (BASIC, 1, "no `entries`"),
        (BASIC + "- text", 3, "must be a mapping"),
        (BASIC + "- name: a", 3, "no `schema`"),
        (BASIC + "- schema: olm.bundle", 3, "no `image`"),
        (BASIC + "- schema: olm.bundle\n  image: a:1\n  package: a", 5, "cannot set `package`"),
        (semver(), 1, "no bundles"),
        (semver(Stabel="1.0.0"), 3, "no key `Stabel`"),
        (semver(stable="1.0.0", Stable="1.1.0"), 6, "the same key"),
        (semver("generateMajorChannels: 'true'", Stable="1.0.0"), 2, "true or false"),
        (semver("defaultChannelTypePreference: major", Stable="1.0.0"), 2, "no `major` channels"),
        (semver(Stable="1.0.0+1 1.0.0+2"), 6, "already has version 1.0.0"),
        (semver(Stable="1.0"), 5, "semantic version"),
        (semver(Stable="1.0.0") + "\n  - Image: b:2.0.0", 6, "belongs to b"),
    ],
)
def test_a_problem_is_an_error_at_its_line(text, line, words):
    assert is_template(template(text))
    with pytest.raises(InputError, match=words) as raised:
        expand(text)
    assert raised.value.location.line == line
