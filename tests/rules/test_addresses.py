"""Email addresses and URLs, with operator-sdk as the judge."""

import json
import subprocess

import pytest

from olmtool.rules.listing.addresses import is_email_address, url_problem
from tests.support.bundles import Draft
from tests.support.outside import require_program

EMAILS = {
    "a@b": True,
    " a.b+c@example.com ": True,
    "A. Team <a@example.com>": True,
    '"Tea, Inc" <a@example.com>': True,
    '"a b"@example.com': True,
    "<a@example.com>": True,
    "a@example.com (Tea)": True,
    "thé@exämple.com": True,
    "example.com": False,
    "a at example.com": False,
    "Tea a@example.com": False,
    "Tea, Inc <a@example.com>": False,
    "a@example.com;b@example.com": False,
    "a..b@example.com": False,
    "c@example.com.": False,
    "mailto:a@example.com": False,
    "Tea <a@example.com": False,
    "a@b@example.com": False,
}
URLS = {
    "https://example.com": True,
    "https://user:word@example.com:8443/a b?q=%#c": True,
    "https://[::1]:80/": True,
    "https://example.com/#top": True,
    "mailto:a@example.com": True,
    "example.com:8080/docs": True,
    "/docs": True,
    "www.example.com/docs": False,
    " https://example.com/a": False,
    "https://example.org ": False,
    "https://example.net#top": False,
    "https://example.com:port/": False,
    "https://example.com/100%": False,
    "https://{host}/": False,
    "git@example.com:tea/kettle.git": False,
}


@pytest.mark.parametrize(("text", "valid"), EMAILS.items())
def test_email_addresses(text, valid):
    assert is_email_address(text) == valid


@pytest.mark.parametrize(("text", "valid"), URLS.items())
def test_urls(text, valid):
    assert (url_problem(text) is None) == valid


def test_operator_sdk_refuses_the_same_ones(tmp_path):
    draft = Draft()
    draft.spec["maintainers"] = [{"name": "Tea", "email": text} for text in EMAILS]
    draft.spec["links"] = [{"name": "Tea", "url": text} for text in URLS]
    command = [require_program("operator-sdk"), "bundle", "validate", draft.write(tmp_path)]
    options = ["--select-optional", "name=operatorhubv2", "--output", "json-alpha1"]

    done = subprocess.run([*command, *options], capture_output=True, text=True, check=False)

    said = "\n".join(output["message"] for output in json.loads(done.stdout)["outputs"])
    assert {text: f"email {text} is invalid" not in said for text in EMAILS} == EMAILS
    assert {text: f"url {text} is invalid" not in said for text in URLS} == URLS
