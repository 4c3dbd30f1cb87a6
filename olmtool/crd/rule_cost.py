"""Bounds on the cost that the API server estimates for a CEL rule before it accepts a CRD.

The server prices the worst case: every list and string is as long as its schema allows, or else
fills a whole request. No library gives that estimate, so this reads a rule's tokens and brackets
it. What it cannot follow adds nothing to the lower bound, and its worst to the upper.
"""

import functools
import math
import re
from typing import NamedTuple

from olmtool.crd.field_paths import schema_at
from olmtool.crd.survey import Site
from olmtool.crd.values import INT_OR_STRING, Schema

RULE_BUDGET = 10**7
SCHEMA_BUDGET = 10**8

_REQUEST_BYTES = 3 * 1024 * 1024
_ENDLESS = 2**64
_TOKEN = (
    r"""//[^\n]*|[rR](?:'[^']*'|"[^"]*")|'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|\d[\w.]*"""
    r"|\.?\??[A-Za-z_]\w*(?:\s*\.\??\w+)*|[=!<>]=|&&|\|\||\S"
)
_STEP_COSTS = {"all": 3, "exists": 4, "exists_one": 2, "map": 12, "filter": 13}
"""What one turn of each comprehension costs, apart from its body."""
_REGEX_FUNCTIONS = ("matches", "find", "findAll")
_CONSTANT_FUNCTIONS = ("size", "has", "hasValue", "value", "orValue", "type", "int", "double")
_AFFIX_FUNCTIONS = ("startsWith", "endsWith")
_MAP_KEY: Schema = {"type": "string", "maxLength": 0}
"""The server counts a map's keys as empty."""


class Bounds(NamedTuple):
    least: int
    most: int

    def times(self, other: "Bounds") -> "Bounds":
        return Bounds(self.least * other.least, self.most * other.most)


def rule_cost(expression: str, schema: Schema) -> Bounds:
    """The cost of one evaluation, with `self` of that schema."""
    return _Estimate(_tokens(expression), schema).bounds()


def evaluations(site: Site) -> int:
    """How many values of the site one resource may hold."""
    count = 1
    for inner in site.lineage():
        outer = inner.parent.schema if inner.parent else {}
        if outer.get("type") == "array" or outer.get("additionalProperties") is not None:
            limit = outer.get("maxItems" if outer.get("type") == "array" else "maxProperties")
            if limit is None:
                return _REQUEST_BYTES // (_least_bytes(site.schema) + 1)
            count *= max(limit, 0)
    return count


@functools.cache
def _tokens(expression: str) -> tuple[str, ...]:
    found = re.findall(_TOKEN, expression)
    return tuple(token for token in found if not token.startswith("//"))


def _least_bytes(schema: Schema) -> int:
    """The size of the shortest JSON value of the schema."""
    kind = schema.get("type")
    if schema.get(INT_OR_STRING) or kind in ("integer", "number"):
        return 1
    if kind == "string":
        return {"date": 12, "date-time": 21, "duration": 3}.get(schema.get("format") or "", 2)
    size = 4 if kind == "boolean" else 2
    for name in set(schema.get("required") or ()):
        field = (schema.get("properties") or {}).get(name) or {}
        if (field.get("type") or field.get(INT_OR_STRING)) and field.get("default") is None:
            size += len(name) + 4 + _least_bytes(field)
    return size


def _longest(schema: Schema) -> int:
    """The most bytes, items or entries that a value of the schema has."""
    items, values = schema.get("items"), schema.get("additionalProperties")
    room = _REQUEST_BYTES - 2
    if isinstance(items, dict):
        return _limit(schema, "maxItems", room // (_least_bytes(items) + 1))
    if isinstance(values, dict):
        return _limit(schema, "maxProperties", room // (_least_bytes(values) + 6))
    if schema.get("type") != "string" and not schema.get(INT_OR_STRING):
        return 0
    if schema.get("format") in ("date", "date-time", "duration"):
        return 32
    if schema.get("maxLength") is not None:
        return _limit(schema, "maxLength", 0) * (1 if schema.get("format") == "byte" else 4)
    return max((len(str(choice)) for choice in schema.get("enum") or ()), default=room)


def _limit(schema: Schema, keyword: str, otherwise: int) -> int:
    return otherwise if schema.get(keyword) is None else max(int(schema[keyword]), 0)


def _scan(size: int) -> int:
    return -(-size // 10)


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[-1] in "'\""


def _is_name(token: str) -> bool:
    return not _is_string(token) and token.lstrip(".?")[:1].isidentifier()


class _Scope(NamedTuple):
    """The inside of a pair of parentheses."""

    turns: Bounds
    variables: dict[str, Schema | None]


class _Estimate:
    def __init__(self, tokens: tuple[str, ...], schema: Schema) -> None:
        self.tokens = (*tokens, "", "", "", "")  # so that looking around needs no guard
        self.scopes = [_Scope(Bounds(1, 1), {"self": schema, "oldSelf": schema})]
        self.costs: list[Bounds] = []
        self.widest = 0
        """The longest value met so far, which stands for any that is computed from it."""

    def bounds(self) -> Bounds:
        for index, token in enumerate(self.tokens):
            if token == ")" and len(self.scopes) > 1:
                self.scopes.pop()
            elif token == "(" and not _is_name(self.tokens[index - 1]):
                self.scopes.append(self.scopes[-1])
            elif _is_name(token) and self.tokens[index + 1] == "(":
                self._call(index)
            elif token in ("==", "!=", "<", "<=", ">", ">=", "+", "in"):
                self._operator(index)
            elif _is_name(token):
                self._read(token, is_tested=self.tokens[index - 2] == "has")
            elif _is_string(token):
                self.widest = max(self.widest, len(token))
            elif token in ("[", "{", "!", "-", "*", "/", "%"):
                self._spend(0, {"[": 10, "{": 30}.get(token, 1))
        # Only the dearer arm of a conditional counts, and tokens do not tell the arms apart.
        combine = max if "?" in self.tokens else sum
        least = combine([0, *(cost.least for cost in self.costs)])
        return Bounds(least, sum(cost.most for cost in self.costs))

    def _spend(self, least: int, most: int) -> None:
        self.costs.append(Bounds(least, most).times(self.scopes[-1].turns))

    def _schema(self, path: str) -> Schema | None:
        variable, *names = (name.strip() for name in path.split("."))
        schema = self.scopes[-1].variables.get(variable)
        return None if schema is None else schema_at(schema, [n.lstrip("?") for n in names])

    def _size(self, token: str) -> Bounds:
        if _is_string(token):
            return Bounds(0, len(token))
        if token[:1].isdigit() or token in ("true", "false", "null"):
            return Bounds(0, 1)
        schema = self._schema(token)
        if schema is None:
            return Bounds(0, max(self.widest, len(self.tokens)))
        size = _longest(schema)
        # Servers differ over an int-or-string, and lose track of a size behind `.?`.
        return Bounds(0 if "?" in token or schema.get(INT_OR_STRING) else size, size)

    def _read(self, path: str, is_tested: bool = False) -> None:
        if path and path not in ("true", "false", "null"):
            steps = path.count(".") + 1
            is_known = self._schema(path) is not None and "?" not in path
            self._spend(steps - is_tested if is_known else 0, steps - is_tested)
            if not is_tested:
                self.widest = max(self.widest, self._size(path).most)

    def _operator(self, index: int) -> None:
        before, operator, after, beyond = self.tokens[index - 1 : index + 3] or ("",) * 4
        left, right = self._size(before), self._size(after.rpartition(".")[0] or after)
        if beyond not in ("(", "["):
            right = self._size(after)
        else:
            right = Bounds(0, _ENDLESS if after == "string" else max(right.most, self.widest))
        if operator == "in":
            self._spend(0, len(self.tokens) if after == "[" else right.most)
        elif operator == "+":
            self._spend(0, 1 + _scan(left.most + right.most))
        else:
            is_sure = operator in ("==", "!=")
            least = _scan(min(left.least, right.least)) if is_sure else 0
            self._spend(least, max(1, _scan(min(left.most, right.most))))

    def _call(self, index: int) -> None:
        receiver, _, function = self.tokens[index].rpartition(".")
        receiver, argument = receiver.strip(), self.tokens[index + 2]
        is_method = "." in self.tokens[index]
        self._read(receiver)
        size, scope = self._size(receiver if is_method else argument), self.scopes[-1]
        if function in _STEP_COSTS:
            self._loop(function, receiver, index)
            return
        if function in _REGEX_FUNCTIONS and is_method:
            is_literal = _is_string(argument) and self.tokens[index + 3] == ")"
            # Escapes make a literal longer than its value.
            shortest = len(re.sub(r"\\\w*|\\.", "", argument)) - 3 if is_literal else 0
            longest = self._size(argument).most
            self._spend(
                _scan(size.least) * (max(shortest, 0) // 4),
                _scan(size.most + 1) * math.ceil(longest / 4),
            )
        elif function == "contains":
            self._spend(0, _scan(size.most) * _scan(self._size(argument).most))
        elif function in _AFFIX_FUNCTIONS:
            self._spend(0, _scan(self._size(argument).most))
        elif function in _CONSTANT_FUNCTIONS:
            self._spend(0, function != "has")
        else:
            self._spend(0, 1 + 2 * _scan(size.most))
        self.scopes.append(scope)

    def _loop(self, macro: str, receiver: str, index: int) -> None:
        schema, size, outer = self._schema(receiver), self._size(receiver), self.scopes[-1]
        element = None
        if schema is not None and self.tokens[index + 5 : index + 6] != (",",):
            items = schema.get("items")
            element = items if isinstance(items, dict) else _MAP_KEY
        variables = {**outer.variables, self.tokens[index + 2]: element}
        self.scopes.append(_Scope(outer.turns.times(size), variables))
        # The variable's declaration is about to be counted as a read.
        self._spend(_STEP_COSTS[macro] - 1, _STEP_COSTS[macro])
