"""Times olmtool beside the tools that it replaces. docs/benchmarks.md has the method."""
