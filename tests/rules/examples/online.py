"""The rules that read what registries said. The answers are given here, so none is asked."""

from olmtool.bundle.image_uses import image_uses
from olmtool.core.errors import OlmtoolError
from olmtool.oci.content import ImagePlatform
from olmtool.oci.lookup import Lookup
from olmtool.rules.engine import run_rules
from olmtool.rules.subjects import ONLINE, OnlineOperator
from tests.rules.harness import both, every_rule, fails, passes, skips
from tests.support.bundles import IMAGE, Draft, kettle

OPERAND = "registry.example.com/tea/water:1.0"
ABSENT = Lookup(False)
REFUSED = Lookup(None, failure=OlmtoolError("the login was refused", "log in"))
NOT_FOUND, MISSING = "image/not-found", "multiarch/platform-missing"
INCONSISTENT = "multiarch/inconsistent"


def built_for(*architectures):
    return Lookup(True, frozenset(ImagePlatform("linux", each) for each in architectures))


AMD, BOTH = built_for("amd64"), built_for("amd64", "arm64")


def answering(manager=AMD, operand=AMD):
    def run(change, directory):
        draft = Draft()
        scheduled_on("amd64")(draft)
        change(draft)
        csv = draft.load().csv
        subject = OnlineOperator(csv, image_uses(csv), {IMAGE: manager, OPERAND: operand})
        return list(run_rules(ONLINE, subject, every_rule()))

    return run


def scheduled_on(*architectures):
    expressions = [
        {"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]},
        {"key": "kubernetes.io/arch", "operator": "In", "values": list(architectures)},
    ]
    terms = {"nodeSelectorTerms": [{"matchExpressions": expressions}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    return lambda draft: draft.pod.update(affinity=affinity)


def labelled(*architectures):
    labels = {f"operatorframework.io/arch.{each}": "supported" for each in architectures}
    return lambda draft: draft.csv["metadata"].update(labels=labels)


def unchanged(draft):
    pass


def with_operand(draft):
    draft.spec["relatedImages"].append({"name": "water", "image": OPERAND})


def with_example(draft):
    draft.set_examples(kettle(spec={"image": OPERAND}))


def by_selector(draft):
    del draft.pod["affinity"]
    draft.pod["nodeSelector"] = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}


on_both = both(labelled("amd64", "arm64"), scheduled_on("amd64", "arm64"))

EXAMPLES = [
    fails(NOT_FOUND, unchanged, IMAGE, at="image:", run=answering(ABSENT)),
    fails(NOT_FOUND, with_operand, OPERAND, at=OPERAND, run=answering(operand=ABSENT)),
    fails(NOT_FOUND, with_example, OPERAND, severity="warning", run=answering(operand=ABSENT)),
    passes(NOT_FOUND, with_operand, run=answering()),
    skips(NOT_FOUND, unchanged, "the login was refused", run=answering(REFUSED)),
    fails(MISSING, unchanged, "not built for linux/amd64", run=answering(built_for("arm64"))),
    fails(MISSING, both(on_both, with_operand), "linux/arm64", at=OPERAND, run=answering(BOTH)),
    passes(MISSING, both(on_both, with_example), run=answering(BOTH)),
    skips(MISSING, unchanged, IMAGE, run=answering(REFUSED)),
    skips(MISSING, unchanged, IMAGE, run=answering(ABSENT)),
    fails(INCONSISTENT, unchanged, "the login was refused", run=answering(REFUSED)),
    fails(INCONSISTENT, unchanged, "operatorframework.io/arch.arm64", run=answering(BOTH)),
    fails(INCONSISTENT, with_operand, "the operator's image is", at=OPERAND, run=answering(BOTH)),
    fails(INCONSISTENT, lambda draft: draft.pod.pop("affinity"), "not limited", run=answering()),
    fails(INCONSISTENT, scheduled_on("amd64", "s390x"), "on linux/s390x", run=answering()),
    fails(INCONSISTENT, labelled("amd64", "arm64"), "kept off linux/arm64", run=answering(BOTH)),
    passes(INCONSISTENT, on_both, run=answering(BOTH)),
    passes(INCONSISTENT, by_selector, run=answering()),
]
