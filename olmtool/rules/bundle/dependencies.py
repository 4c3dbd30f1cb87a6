"""`metadata/dependencies.yaml`: what OLM must install before the operator."""

from collections.abc import Iterator

from olmtool.bundle.dependencies import Topic, check_dependency
from olmtool.bundle.model import Bundle
from olmtool.core.findings import Severity
from olmtool.core.rule import Fault, Skip
from olmtool.core.shape import describe
from olmtool.rules.subjects import BUNDLE


def _outcomes(bundle: Bundle, topic: Topic) -> Iterator[Fault | Skip]:
    if error := bundle.dependencies.file.error:
        yield Skip(str(error))
    for dependency in bundle.dependencies:
        yield from (c.outcome for c in check_dependency(dependency) if c.topic is topic)


@BUNDLE.rule("dependencies/type-invalid", Severity.ERROR)
def type_invalid(bundle: Bundle) -> Iterator[Fault | Skip]:
    """Each dependency has a type that OLM knows, and a value of that type's shape.

    OLM cannot resolve any other dependency, so the bundle is refused or installed without it.
    """
    listed = bundle.dependencies
    if listed and not isinstance(listed.value, list):
        message = f"`dependencies` must be a list, but is {describe(listed)}"
        yield Fault(message, listed, "start each dependency with `- type:`")
    yield from _outcomes(bundle, Topic.TYPE)


@BUNDLE.rule("dependencies/gvk-incomplete", Severity.ERROR)
def gvk_incomplete(bundle: Bundle) -> Iterator[Fault | Skip]:
    """An `olm.gvk` dependency has a group, a version and a kind.

    No operator provides an API that lacks one of them, so the install never resolves.
    """
    return _outcomes(bundle, Topic.GVK)


@BUNDLE.rule("dependencies/package-invalid", Severity.ERROR)
def package_invalid(bundle: Bundle) -> Iterator[Fault | Skip]:
    """An `olm.package` dependency has a `packageName`, and a range in `version`.

    OLM cannot otherwise choose a release of the required package, so the install never resolves.
    """
    return _outcomes(bundle, Topic.PACKAGE)


@BUNDLE.rule("dependencies/label-empty", Severity.ERROR)
def label_empty(bundle: Bundle) -> Iterator[Fault | Skip]:
    """An `olm.label` dependency names a label.

    No bundle carries an empty label, so the install never resolves.
    """
    return _outcomes(bundle, Topic.LABEL)


@BUNDLE.rule("dependencies/constraint-invalid", Severity.ERROR)
def constraint_invalid(bundle: Bundle) -> Iterator[Fault | Skip]:
    """An `olm.constraint` has exactly one complete condition, and no unknown keys.

    The condition is `cel`, `package`, `gvk`, or `all`, `any` or `not` of further constraints.
    A `cel` rule must compile, and give true or false.
    OLM's resolver fails on anything else, and the operator cannot be installed.
    """
    return _outcomes(bundle, Topic.CONSTRAINT)
