from olmtool.core.document import SourceFile
from olmtool.rules.engine import run_rules
from olmtool.rules.subjects import WAIVER, WaiverUse
from tests.rules.harness import every_rule, fails, passes


def run(matches, _):
    node = SourceFile("olmtool.yaml", b"rule: csv/examples-missing").root
    return list(run_rules(WAIVER, WaiverUse(node, matches()), every_rule()))


EXAMPLES = [
    fails("config/waiver-unused", lambda: 0, "csv/examples-missing", run=run),
    passes("config/waiver-unused", lambda: 1, run=run),
]
