"""Checking a settings file against a JSON Schema, in words that its author can act on."""

from collections.abc import Mapping
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from olmtool.core.document import Node
from olmtool.core.errors import InputError, closest
from olmtool.core.shape import describe

_TYPE_NAMES = {"object": "a mapping", "array": "a list", "string": "text"}


def require_schema(root: Node, schema: Mapping[str, Any]) -> None:
    """Raise the fault that comes first in the file, if there is one."""
    faults = [_explain(root, error) for error in Draft7Validator(schema).iter_errors(root.value)]
    if faults:
        raise min(faults, key=lambda fault: (fault.location and fault.location.line) or 0)


def _explain(root: Node, error: ValidationError) -> InputError:
    node = root.below(tuple(error.absolute_path))
    name = f"`{node.dotted_path}`" if node.path else "the file"
    expected: Any = error.validator_value
    schema: Any = error.schema
    if "propertyNames" in error.absolute_schema_path:
        return node[str(error.instance)].key.error(
            f"`{error.instance}` cannot be a name in {name}", f"use only {schema['description']}"
        )
    match error.validator:
        case "additionalProperties":
            known = list(schema["properties"])
            unknown = next(key for key in node.mapping if key not in known)
            return node[unknown].key.error(f"unknown key `{unknown}`", _suggest(unknown, known))
        case "enum":
            given = f"`{node.literal}`" if node.text else describe(node)
            return node.error(
                f"{name} cannot be {given}",
                _suggest(node.text, [word for word in expected if word]),
            )
        case "required":
            missing = next(key for key in expected if key not in node)
            return node.error(f"{name} has no `{missing}`", f"add `{missing}`")
        case "type":
            types = [expected] if isinstance(expected, str) else expected
            wanted = " or ".join(_TYPE_NAMES[kind] for kind in types if kind in _TYPE_NAMES)
            wanted = wanted or "true or false"  # beside text, a boolean goes without saying
            return node.error(f"{name} must be {wanted}", f"write {wanted} here, or remove it")
        case "not":
            return node.key.error(f"{name} is not allowed here", "move it to the top level")
        case _:
            return node.error(f"{name}: {error.message}", "correct the value, or remove it")


def _suggest(word: str, known: list[str]) -> str:
    guess = closest(word, known)
    return f"did you mean `{guess}`?" if guess else f"use one of {', '.join(known)}"
