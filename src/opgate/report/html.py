"""`report.html`: one file that works offline."""

from opgate.report.verdict import decide
from opgate.results.run import Run


def report_html(run: Run) -> str:
    return f"<!doctype html><title>opgate</title><h1>{decide(run).word}</h1>"
