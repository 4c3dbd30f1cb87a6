"""The report as one HTML file that loads nothing.

`page` writes the findings, which need no script. `drawing` and `verdicts` work out the data that
the scripts draw: `layout.js` places a graph, `graph.js` draws it, and `explorer.js` has the rest.
"""

from olmtool.report.html.drawing import narrowed_to
from olmtool.report.html.page import format_html

__all__ = ["format_html", "narrowed_to"]
