"""The examples in the manual, so that tests run what readers copy."""

import re

from tests.support.outside import REPOSITORY


def code_blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
