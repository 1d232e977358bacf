"""Write every report of a run into the output folder."""

import json
from pathlib import Path

from opgate.files import write
from opgate.report.html import report_html
from opgate.report.junit import JUnit
from opgate.report.summary import summary_json
from opgate.results.run import Run

REPORTS = ("summary.json", "junit.xml", "report.html", "records.jsonl")


def write_reports(run: Run, outdir: Path) -> None:
    """`summary.json` goes first and returns last: where it exists, the rest are of its run."""
    for name in REPORTS:
        (outdir / name).unlink(missing_ok=True)
    write(outdir / "records.jsonl", _records_jsonl(run))
    _write_junit(run, outdir)
    write(outdir / "report.html", report_html(run))
    write(outdir / "summary.json", summary_json(run))


def _records_jsonl(run: Run) -> bytes:
    encode = json.JSONEncoder(check_circular=False).encode
    return b"".join(
        "".join(f"{encode(record.to_json())}\n" for record in target.records).encode()
        for target in run.targets
    )


def _write_junit(run: Run, outdir: Path) -> None:
    junit = JUnit(run)
    write(outdir / "junit.xml", junit.whole())
    selected = [(target.name, op) for target in run.targets for op in run.operators]
    for target, op in dict.fromkeys([*junit.pairs, *selected]):
        path = outdir / "ops" / target / f"{op}.xml"
        # A pair that has lost its records must not keep an earlier run's file.
        if (target, op) in junit.pairs or path.exists():
            write(path, junit.operator(target, op))
