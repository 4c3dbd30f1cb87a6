"""A module or package a job. An action takes values and returns values; it prints nothing."""
