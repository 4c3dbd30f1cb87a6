"""Output formats for a report."""
