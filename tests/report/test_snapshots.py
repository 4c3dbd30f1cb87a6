"""Each format, whole. `OLMTOOL_TEST_UPDATE=1` rewrites the snapshots; read the diff after it."""

import os
from pathlib import Path

import click
import pytest

from olmtool import __version__
from olmtool.report.formats import FORMATS, format_report
from olmtool.report.json_alpha1 import format_json_alpha1
from tests.support.reports import varied_report

SNAPSHOTS = Path(__file__).with_name("snapshots")


def compare(name, document):
    document = click.unstyle(document).replace(f'"{__version__}"', '"VERSION"') + "\n"
    path = SNAPSHOTS / f"{name}.snap"
    if os.environ.get("OLMTOOL_TEST_UPDATE") == "1":
        path.write_text(document, encoding="utf-8")
    assert document == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "html"])  # tried in a browser
def test_format(name):
    compare(name, format_report(varied_report(), name))


def test_verbose_text():
    compare("text-verbose", format_report(varied_report(), "text", verbose=True))


def test_json_alpha1():
    compare("json-alpha1", format_json_alpha1(varied_report()))
