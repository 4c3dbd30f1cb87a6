"""The fuzz targets still run, and what they led to stays fixed."""

import pytest

from olmtool.cli.label_selector import selector_matches
from olmtool.core.document import SourceFile
from olmtool.core.errors import InputError, UsageError
from olmtool.core.location import Location
from olmtool.core.versions import version_in_name
from olmtool.crd.witness.regex import matching_strings
from olmtool.sources.descriptors.go_syntax import GoFile
from olmtool.sources.descriptors.markers import Comment, field_markers
from tests.fuzz.targets import MARKER, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_holds_for_its_seeds_and_their_beginnings(name):
    check, seeds = TARGETS[name]
    assert seeds
    for seed in seeds:
        for length in range(len(seed) + 1):
            check(seed[:length])


def test_a_version_ends_the_name():
    assert version_in_name("acme.v2.2.0\n0") is None


def test_no_examples_are_sought_for_a_very_long_pattern():
    assert matching_strings(f"(a|{'.' * 20_000})") == ()


def test_a_go_file_with_nul_bytes_is_not_parsed():
    with pytest.raises(InputError, match="NUL byte"):
        GoFile(SourceFile("types.go", b"package v1\nm" + b"*\0" * 100))


def test_a_label_is_ascii():
    with pytest.raises(UsageError, match="cannot be read"):
        selector_matches("iO/٣ame", {})


def marker(arguments):
    return field_markers([Comment(MARKER + arguments, Location("types.go", 1))])[0]


@pytest.mark.parametrize("written", [r"é", r"\u00e9", r"\xc3\xa9", r"\303\251", r"\U000000e9"])
def test_a_marker_has_the_escapes_of_go(written):
    assert marker(f'displayName="Caf{written}"').display_name == "Café"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *((f'displayName="{text}"', "broken escape") for text in (r"\ud800", r"\xe9", r"\d")),
        ('displayName="a' + r"\"" * 3, "quote is not closed"),
        ("order=٣", "not a whole number"),
        ("order=" + "9" * 5000, "not a whole number"),
    ],
    ids=lambda text: text[:24],
)
def test_a_marker_that_go_cannot_read_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        marker(arguments)
