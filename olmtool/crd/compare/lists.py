"""Uniqueness in lists, and how server-side apply merges lists and objects."""

from collections.abc import Iterator

from olmtool.crd.changes import Effect, SchemaChange
from olmtool.crd.compare.pair import Pair, types
from olmtool.crd.values import LIST_MAP_KEYS, LIST_TYPE, MAP_TYPE, Schema, names, number


def list_type_changes(pair: Pair) -> Iterator[SchemaChange]:
    (before, old_keys), (after, new_keys) = _list_type(pair.old), _list_type(pair.new)
    if (before, old_keys) == (after, new_keys) or "array" not in types(pair.old):
        return
    keyword = LIST_MAP_KEYS if before == after else LIST_TYPE
    predicate = f"changes its list type from {_text(before, old_keys)} to {_text(after, new_keys)}"
    was_unique = before == "map" and (after == "set" or old_keys <= new_keys)
    if after not in ("set", "map") or was_unique:
        yield _merge_changed(pair, keyword, predicate)
    elif (most := number(pair.old, "maxItems")) is None or most > 1:
        yield pair.change(
            "crd/list-uniqueness-added",
            Effect.REJECTS,
            keyword,
            f"{predicate}, so items that repeat are rejected",
            "keep the list type and its keys, and have the operator report repeated items",
        )


def _list_type(schema: Schema) -> tuple[str, frozenset[str]]:
    kind = schema.get(LIST_TYPE) or "atomic"
    return kind, frozenset(names(schema.get(LIST_MAP_KEYS)) if kind == "map" else ())


def _text(kind: str, keys: frozenset[str]) -> str:
    return f"{kind} (keyed by {', '.join(sorted(keys))})" if keys else kind


def map_type_changes(pair: Pair) -> Iterator[SchemaChange]:
    before, after = (side.get(MAP_TYPE) or "granular" for side in (pair.old, pair.new))
    if before != after and "object" in types(pair.old):
        yield _merge_changed(pair, MAP_TYPE, f"changes its map type from {before} to {after}")


def _merge_changed(pair: Pair, keyword: str, predicate: str) -> SchemaChange:
    return pair.change(
        "crd/merge-strategy-changed",
        Effect.BEHAVIOUR,
        keyword,
        f"{predicate}, so server-side apply merges it differently",
        f"keep `{keyword}` as it was if several clients write to this field",
    )
