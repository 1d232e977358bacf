"""The names of a run's reports."""

from collections.abc import Iterable
from pathlib import Path

from opgate import ownership

RUN, RECORDS = "run.json", "records.jsonl"
PASSED = "passed"  # made by the rule of that name
# `summary.json` is first, and so is removed first.
REPORTS = ("summary.json", "junit.xml", "report.html", "summary.md", "diff.md", RECORDS, RUN)
BENCH = ("bench.json", "bench.md")


def operator_reports(folder: Path, pairs: Iterable[tuple[str, str]]) -> list[Path]:
    return [folder / "ops" / target / f"{op}.xml" for target, op in pairs]


def reports(folder: Path, pairs: Iterable[tuple[str, str]] = ()) -> list[Path]:
    return [*(folder / name for name in (*REPORTS, PASSED)), *operator_reports(folder, pairs)]


def remove_reports(folder: Path, keep_records: bool = False) -> None:
    kept = (RUN, RECORDS) if keep_records else ()
    ownership.remove(path for path in reports(folder) if path.name not in kept)
