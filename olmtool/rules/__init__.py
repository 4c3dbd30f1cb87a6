"""The checks. A rule only reads the value it is given."""
