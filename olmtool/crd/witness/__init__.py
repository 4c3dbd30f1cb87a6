"""Resources that prove a schema change: they work under the old CRD and are hurt by the new one.

`scalars` and `instances` build values that a schema accepts, `suspects` picks those that a change
may hurt, `drafts` makes a whole resource of each, `trial` judges it with `admit`, and `search`
ties them together.
"""

from olmtool.crd.witness.search import find_witness

__all__ = ["find_witness"]
