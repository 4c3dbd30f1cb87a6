from tests.rules.examples.csv import annotated
from tests.rules.harness import both, fails, passes, skips
from tests.support.bundles import kettle

UNDECLARED = "scorecard/example-field-undeclared"
SPEC = "scorecard/spec-descriptor-missing"
STATUS = "scorecard/status-descriptor-missing"


def example(**fields):
    return lambda b: b.set_examples(kettle(**fields))


def without(key):
    return lambda b: b.owned[0].pop(key)


def without_spec(b):
    b.set_examples({key: value for key, value in kettle().items() if key != "spec"})


def with_a_stranger(b):
    b.set_examples(kettle(), kettle(kind="Teapot"))


EXAMPLES = [
    fails("scorecard/example-spec-missing", without_spec, at='"kind": "Kettle"'),
    passes("scorecard/example-spec-missing", example(spec={})),
    fails(UNDECLARED, example(status={"whistling": True}), "`status.whistling`"),
    skips(UNDECLARED, annotated("alm-examples", "["), also=("csv/examples-invalid",)),
    fails("scorecard/resources-missing", without("resources"), "Kettle"),
    fails(SPEC, without("specDescriptors"), "`litres`"),
    fails(SPEC, without_spec, "no `spec`"),
    fails(SPEC, with_a_stranger, "Teapot", also=("csv/example-not-provided",)),
    fails(STATUS, without("statusDescriptors")),
    fails(STATUS, both(without("statusDescriptors"), example()), severity="warning"),
    passes(STATUS, example()),
]
