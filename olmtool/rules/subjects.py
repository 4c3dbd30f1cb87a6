"""What a rule can be about. A rule is declared in the set of the subject that it reads."""

from typing import NamedTuple

from olmtool.bundle.csv import Csv
from olmtool.bundle.model import Bundle
from olmtool.core.rule import RuleSet


class Operator(NamedTuple):
    """A bundle that has a CSV."""

    bundle: Bundle
    csv: Csv


BUNDLE = RuleSet[Bundle]()
OPERATOR = RuleSet[Operator]()
"""Reported as skipped for a bundle whose CSV does not load."""
