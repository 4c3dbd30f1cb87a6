"""The fast reader gives the reference reader's values and positions, or gives up."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from olmtool.core.document import SourceFile
from olmtool.core.yaml.block_memo import MEMO
from olmtool.core.yaml.block_reader import read_blocks
from olmtool.core.yaml.block_scalars import MOST_REPEATS, Unusual
from olmtool.core.yaml.reference import parse_with_libyaml
from olmtool.core.yaml.reference_positions import yaml_positions
from tests.support.outside import FULL, unpacked

SAMPLE = """\
# A comment
---
kind: Widget   # after a value
"quoted key": 'it''s'
a:b: c:d
on: 1e3
1.50: 0o17
empty:
spec:
  list:
  - one
  -
    two: 2
  - - nested
    - -1
  -
  - name: first
    args:
      - --flag=a#b
      - "x: y"

    # between entries
    flow: [a, {b: 1}]
    none: {}
    words: [get, "", '*', 1, no ]
  plain: a long
    sentence, folded

    twice
  below:
    on its own
    line
  single: 'one
    two

    three'
  double: "tab\\t \\u00e9 \\
    \\ joined\\n
    folded"
  literal: |
    first
      indented

    # no comment
  folded: >-
    one
    two

      kept
    three
  kept: |+
    text

  indented: |2-
      lead
    rest
---
- é: ~
"""
PIECES = [
    *" \n\t:#-'\"|>[]{},&*!?%@`\\+.~=",
    *("  ", "\n\n", "\n  ", "\n    ", "\n      ", ": ", " #", "- ", "? ", "\n---\n", "\n...\n"),
    *("\r\n", "\r", "\xa0", "\x85", "\u2028", "\ufeff", "\0", "😀", "<<", "\\x41", "\\ud800"),
    *("k: v", "\n  k: v", "\n  - i", "y", "null", ".inf", "1", "2", "''", '""', "|", ">+"),
]


def mutated(text, chance):
    for _ in range(chance.randint(1, 3)):
        at, lines = chance.randrange(len(text) + 1), text.split("\n")
        row = chance.randrange(len(lines))
        edits = [
            text[:at] + chance.choice(PIECES) + text[at + chance.choice((0, 0, 1, 3)) :],
            text[:at] + chance.choice(PIECES) + text[at:],
            "\n".join([*lines[:row], lines[row] + chance.choice(PIECES), *lines[row + 1 :]]),
            "\n".join([*lines[:row], " " + lines[row], *lines[row + 1 :]]),
            "\n".join([*lines[:row], lines[row][1:], *lines[row + 1 :]]),
            "\n".join([*lines[:row], chance.choice(lines), *lines[row:]]),
            "\n".join([*lines[:row], *lines[row + chance.randint(1, 5) :]]),
            text[:at],
        ]
        text = chance.choice(edits)
    return text


def spelt_out(position):
    children = {step: spelt_out(child) for step, child in position.children.items()}
    return position.span, position.key_span, position.literal, children


def is_taken(text, with_positions=True):
    """Whether the fast reader takes the text, in which case it must agree with the reference."""
    try:
        values, _ = read_blocks(text)
    except Unusual:
        return False
    expected, file = parse_with_libyaml(text), SourceFile("f.yaml", text.encode())
    assert (repr(values), ()) == (repr(expected.values), expected.repeated_keys), text
    for index, position in enumerate(yaml_positions(text) if with_positions else ()):
        if values[index] is not None:
            assert spelt_out(file.positions(index)) == spelt_out(position), text
    return True


@pytest.mark.parametrize("text", [SAMPLE, SAMPLE.replace("\n", "\r\n"), SAMPLE.rstrip(), "", "#"])
def test_takes_what_tools_and_people_write(text):
    assert is_taken(text)


def test_agrees_with_the_reference_on_damaged_text():
    chance = random.Random(8)
    tried = 200_000 if FULL else 1500
    taken = sum(is_taken(mutated(SAMPLE, chance)) for _ in range(tried))
    assert tried / 5 < taken < tried * 4 / 5


@pytest.mark.parametrize(
    "text",
    ["a: &x 1\nb: *x", "a: !!str 1", "a: 1\na: 2", "<<: {a: 1}", "a: [1,\n 2]", "word", "- " * 200],
)
def test_leaves_the_rest_to_the_reference(text):
    assert not is_taken(text)


@pytest.mark.parametrize("count", [MOST_REPEATS - 2, MOST_REPEATS, MOST_REPEATS + 2])
@pytest.mark.parametrize(
    ("before", "repeated", "after"),
    [
        ("a:", "\n#", "\n b: 1"),
        ("a: |\n x", "\n #", "\nb: 1"),
        ("a: |+\n x", "\n", "\nb: 1"),
        ("a: '", "''", "'"),
        ('a: "', "\\n", '"'),
    ],
)
def test_a_long_run_is_read_whole_or_handed_over(before, repeated, after, count):
    assert is_taken(before + repeated * count + after) or count >= MOST_REPEATS


def test_threads_can_share_the_positions_of_a_file():
    content = "".join(f"key{number}: 1\n" for number in range(20_000)).encode()
    files = [SourceFile("f.yaml", content) for _ in range(4)]
    nodes = [file.root["key19999"] for file in files]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda node: node.location.line, nodes)) == [20_000] * 4


def test_a_block_that_was_read_before_is_the_same_object():
    first = read_blocks(SAMPLE)[0][0]
    second = read_blocks(SAMPLE.replace("Widget", "Gadget"))[0][0]
    changed = read_blocks(SAMPLE.replace("three'", "thre3'"))[0][0]

    assert second["kind"] == "Gadget"
    assert second["spec"] is first["spec"]
    assert changed["spec"]["single"] == "one two\nthre3"


def test_positions_outlast_the_memo():
    position = SourceFile("f.yaml", f"{SAMPLE}# of this test alone".encode()).positions(0)
    MEMO.clear()

    assert spelt_out(position) == spelt_out(yaml_positions(SAMPLE)[0])


def test_agrees_with_the_reference_on_published_files():
    packages = sorted((unpacked("hub") / "operators").iterdir())
    chance = random.Random(8)
    taken = []
    for package in packages if FULL else chance.sample(packages, 40):
        paths = sorted(package.glob("*/m*/*.y*ml"))
        contents = dict.fromkeys(path.read_bytes() for path in (paths if FULL else paths[-4:]))
        texts = (content.decode("utf-8-sig") for content in contents)
        taken += (is_taken(text, len(text) < 100_000) for text in texts if FULL or len(text) < 4e5)
    assert sum(taken) > 0.95 * len(taken)
