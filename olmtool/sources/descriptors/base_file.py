"""Reading and replacing the `owned` list of a base CSV, with the rest of the file kept."""

from collections import Counter

from olmtool.bundle.format import CSV_KIND
from olmtool.core.document import Node, SourceFile
from olmtool.core.rewriting import json_like, saved_like, unix_text
from olmtool.core.yaml.round_trip import comments, edit_yaml
from olmtool.core.yaml.writer import dump_yaml
from olmtool.sources.descriptors.owned import SECTIONS, Entry


def read_owned(file: SourceFile) -> list[Entry]:
    spec = _csv(file)["spec"]
    _require(spec, dict)
    _require(spec["customresourcedefinitions"], dict)
    owned = spec["customresourcedefinitions"]["owned"]
    for listed in (
        owned,
        *(entry[k] for entry in owned for k in (*SECTIONS.values(), "resources")),
    ):
        _require(listed, list)
        for item in listed:
            if not item.mapping:
                raise item.error(
                    f"{item.dotted_path} is no mapping of fields", "correct or remove it"
                )
    return [entry.mapping for entry in owned]


def with_owned(file: SourceFile, owned: list[Entry]) -> bytes:
    if owned == read_owned(file):
        return file.content
    csv = _csv(file)
    definitions = csv["spec"]["customresourcedefinitions"].mapping | {"owned": owned}
    new = csv.mapping | {"spec": csv["spec"].mapping | {"customresourcedefinitions": definitions}}
    documents = [new if node is csv else node.value for node in file.documents]
    text = unix_text(file.text)
    if file.is_json:
        return saved_like(file, "".join(json_like(text, value) for value in documents))
    edited = edit_yaml(text, csv.value, new) or "---\n".join(map(dump_yaml, documents))
    # A comment that falls inside a block of text has to move out of it.
    for candidate in (_restore_comments(text, edited), _lost(text, edited) + edited):
        if [
            node.value for node in SourceFile(file.path, candidate.encode()).documents
        ] == documents:
            edited = candidate
            break
    return saved_like(file, edited)


def _csv(file: SourceFile) -> Node:
    return next(node for node in file.documents if node["kind"].text == CSV_KIND)


def _require(node: Node, shape: type) -> None:
    if node.present and not isinstance(node.value, shape):
        noun = "list" if shape is list else "mapping"
        raise node.error(f"{node.dotted_path} is not a {noun}", "correct or remove it")


def _lost(original: str, edited: str) -> str:
    missing = Counter(comments(original)) - Counter(comments(edited))
    return "".join(f"{comment}\n" for comment in missing.elements())


def _restore_comments(original: str, edited: str) -> str:
    """An item that is replaced takes its comments with it. Put them back where they stood."""
    from difflib import SequenceMatcher

    lost = _lost(original, edited).splitlines()
    if not lost:
        return edited
    before, after = original.split("\n"), edited.split("\n")
    lines = []
    for tag, start, end, new_start, new_end in SequenceMatcher(
        None, before, after, False
    ).get_opcodes():
        for line in before[start:end] if tag != "equal" else ():
            if comment := next((each for each in lost if line.rstrip().endswith(each)), None):
                lost.remove(comment)
                lines.append(line[: len(line) - len(line.lstrip())] + comment)
        lines += after[new_start:new_end]
    return "\n".join([*lost, *lines])
