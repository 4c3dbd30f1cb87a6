"""The CEL library, set up as much like Kubernetes' or OLM's as it can be."""

from functools import cache, lru_cache
from typing import Any

from olmtool.crd.cel.declarations import Declaration, descriptor_pool

_EXTENSIONS = ("optional", "strings", "lists", "sets", "two-var-comprehensions")


@lru_cache(maxsize=256)
def kubernetes_environment(declaration: Declaration) -> Any:
    """`self` and `oldSelf` have the declared type."""
    from cel_expr_python import cel  # type: ignore[import-untyped]

    variables = dict.fromkeys(("self", "oldSelf"), cel.Type(declaration.signature))
    pool = descriptor_pool(declaration)
    return cel.NewEnv(pool, config=_config(), variables=variables)


@cache
def constraint_environment() -> Any:
    """OLM's: no extensions, the properties of a bundle, and one function."""
    from cel_expr_python import cel

    compare = cel.Overload("semver_compare", cel.Type.INT, [cel.Type.DYN, cel.Type.DYN])
    return cel.NewEnv(
        variables={"properties": cel.Type("list<map<string,dyn>>")},
        functions=[cel.FunctionDecl("semver_compare", [compare])],
    )


@lru_cache(maxsize=4096)
def program(expression: str) -> Any:
    """Parsed but not type-checked, so that one program serves every schema. None if it fails."""
    try:
        return _untyped_environment().compile(expression, disable_check=True)
    except (RuntimeError, TypeError):  # TypeError: text that is not valid Unicode.
        return None


@cache
def _untyped_environment() -> Any:
    from cel_expr_python import cel

    return cel.NewEnv(config=_config(), variables=dict.fromkeys(("self", "oldSelf"), cel.Type.DYN))


@cache
def _config() -> Any:
    from cel_expr_python import cel

    listed = ", ".join(f"{{name: {name}}}" for name in _EXTENSIONS)
    return cel.NewEnvConfigFromYaml(f"extensions: [{listed}]")
