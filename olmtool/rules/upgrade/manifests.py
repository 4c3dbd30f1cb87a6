"""The manifests that a hop changes. A file with the same bytes at both ends is never parsed."""

from collections.abc import Iterator

from olmtool.bundle.model import Bundle
from olmtool.core.document import Node, SourceFile
from olmtool.core.rule import Skip
from olmtool.rules.bundle.unread import unread_field, unread_manifest
from olmtool.rules.crd_changes.pairs import files_against
from olmtool.rules.subjects import Operator
from olmtool.upgrade.transition import Transition


def operators(transition: Transition) -> tuple[Operator, Operator]:
    """The old end and the new one, for rules of the set `HOP`."""
    old, new = transition.old, transition.new
    assert old.csv and new.csv
    return Operator(old, old.csv, transition.platform), Operator(new, new.csv, transition.platform)


def changed_objects(bundle: Bundle, other: Bundle, *kinds: str) -> dict[tuple[str, str], Node]:
    """By kind and name, the objects of `bundle` whose files `other` does not have as they are."""
    files = (file for file in _changed_files(bundle, other) if any(map(file.mentions, kinds)))
    roots = (file.root for file in files if file.kind in kinds)
    return {(root["kind"].text, root["metadata"]["name"].text): root for root in roots}


def changed_pairs(transition: Transition, *kinds: str) -> Iterator[tuple[Node, Node]]:
    """The old and the new form of each object that the hop updates."""
    before = changed_objects(transition.old, transition.new, *kinds)
    for key, after in changed_objects(transition.new, transition.old, *kinds).items():
        if key in before:
            yield before[key], after


def unread_change(transition: Transition, *kinds: str) -> Skip | None:
    """A skip if a file that differs did not load, and may hold one of the kinds."""
    for bundle, other in ((transition.new, transition.old), (transition.old, transition.new)):
        if any(file.kind in ("", "List") for file in _changed_files(bundle, other)):
            for kind in kinds:
                if skip := unread_manifest(bundle, kind):
                    return skip
    return None


def unread_spec(transition: Transition, *path: str) -> Skip | None:
    """A skip if either CSV has a wrong type in the field at that path below `spec`."""
    for _, csv, _ in operators(transition):
        if skip := unread_field(csv, csv.spec.below(path)):
            return skip
    return None


def _changed_files(bundle: Bundle, other: Bundle) -> list[SourceFile]:
    return [file for file, is_shared in files_against(bundle, other) if not is_shared]
