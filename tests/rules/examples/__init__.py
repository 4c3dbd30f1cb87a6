"""One module for each module of rules, with a list `EXAMPLES`. See `tests/rules/harness.py`."""
