"""Which differences between two schemas can hurt the resources that exist.

Each comparator claims some keywords. A difference that none claims is reported as undecided,
so silence means safe.
"""

from olmtool.crd.compare.walk import compare_schemas

__all__ = ["compare_schemas"]
