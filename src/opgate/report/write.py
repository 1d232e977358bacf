"""Write every report of a run into the output folder."""

from pathlib import Path

from opgate import ownership
from opgate.files import write, write_if_changed
from opgate.report import differences
from opgate.report.html import report_html
from opgate.report.junit import JUnit
from opgate.report.markdown import summary_markdown
from opgate.report.summary import summary_json
from opgate.results import stored
from opgate.results.names import remove_reports, reports
from opgate.results.run import Run


def write_reports(run: Run, outdir: Path) -> None:
    """`summary.json` goes first and returns last: where it exists, the rest are of its run."""
    remove_reports(outdir)
    pairs = [(target.name, op) for target in run.targets for op in target.records.pairs]
    ownership.refuse(ownership.strangers(reports(outdir, pairs)))
    stored.write(run, outdir)
    _write_junit(run, outdir)
    write(outdir / "report.html", report_html(run))
    write(outdir / "summary.md", summary_markdown(run))
    if run.comparison:
        write(outdir / "diff.md", differences.markdown(run.comparison))
    write(outdir / "summary.json", summary_json(run))


def _write_junit(run: Run, outdir: Path) -> None:
    junit = JUnit(run)
    write(outdir / "junit.xml", junit.whole())
    selected = [(target.name, op) for target in run.targets for op in run.operators]
    for target, op in dict.fromkeys([*junit.pairs, *selected]):
        path = outdir / "ops" / target / f"{op}.xml"
        # A pair that has lost its records must not keep an earlier run's file.
        if (target, op) in junit.pairs or ownership.is_ours(path):
            write_if_changed(path, junit.operator(target, op))
