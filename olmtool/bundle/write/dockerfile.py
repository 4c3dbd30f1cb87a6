"""The Dockerfile that builds a bundle's image."""

import json
import posixpath
import re
from collections.abc import Iterable, Mapping

_PLAIN = re.compile(r"[\w.,/:+@][-\w.,/:+@]*", re.ASCII)
_LABEL_KEY = re.compile(r'^\s*LABEL\s+"?([^\s="]+)', re.MULTILINE | re.IGNORECASE)


def dockerfile_text(labels: Mapping[str, str], bundle_path: str, folders: Iterable[str]) -> str:
    """`bundle_path` is relative to the build context. No label may hold a line break."""
    lines = ["FROM scratch", ""]
    lines += (f"LABEL {_word(key)}={_word(value)}" for key, value in labels.items())
    lines.append("")
    for folder in folders:
        lines.append(_copy(posixpath.normpath(f"{bundle_path}/{folder}"), f"/{folder}/"))
    return "\n".join(lines) + "\n"


def label_keys(dockerfile: str) -> list[str]:
    """The first key of each LABEL instruction."""
    return _LABEL_KEY.findall(dockerfile)


def added_instructions(dockerfile: str) -> list[str]:
    """The lines that neither olmtool nor operator-sdk would have written."""
    usual = r"FROM scratch$|LABEL |COPY .*/(manifests|metadata|tests/scorecard)/?(\"\])?$"
    lines = re.findall(r"(?m)^[A-Z]+ .*\S", dockerfile)
    return [line for line in lines if not re.match(usual, line)]


def _word(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else '"' + re.sub(r'[\\"$]', r"\\\g<0>", text) + '"'


def _copy(source: str, target: str) -> str:
    if _PLAIN.fullmatch(source):
        return f"COPY {source} {target}"
    # A builder reads the source three times: as JSON, as a shell word, and as a pattern.
    pattern = re.sub(r"[*?\[]", r"[\g<0>]", source)
    word = re.sub(r"""[\\"'$]""", r"\\\g<0>", pattern)
    return f"COPY {json.dumps([word, target], ensure_ascii=False)}"
