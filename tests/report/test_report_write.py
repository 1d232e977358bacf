import json

import pytest
from report_samples import AWKWARD, mixed, passes, record, run, target

from opgate.report import write
from opgate.report.write import write_reports
from opgate.results import stored
from opgate.results.names import REPORTS
from opgate.results.record import Record


def test_writes_every_file(tmp_path):
    write_reports(mixed(), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {*REPORTS, "ops"} - {"diff.md"}
    assert {path.stem for path in tmp_path.glob("ops/native/*")} == {"exp", "log", "sum", "max"}


def test_records_come_back_as_they_were(tmp_path):
    odd = record(status="failed", target="odd", message=AWKWARD + "\u2028\n")
    sample = run(*mixed().targets, target("odd", [odd]))
    write_reports(sample, tmp_path)
    lines = (tmp_path / "records.jsonl").read_text().splitlines()
    expected = [each for result in sample.targets for each in result.records]
    assert [Record.from_json(json.loads(line)) for line in lines] == expected


def test_an_operator_file_does_not_outlive_its_records(tmp_path):
    write_reports(run(target(records=passes("native", "exp", "log"))), tmp_path)
    unselected = (tmp_path / "ops/native/log.xml").read_text()
    write_reports(run(target(state="not_run"), operators={"exp": "unary"}), tmp_path)
    assert "did not run" in (tmp_path / "ops/native/exp.xml").read_text()
    assert (tmp_path / "ops/native/log.xml").read_text() == unselected


def test_an_interrupted_write_leaves_no_old_verdict(tmp_path, monkeypatch):
    def full_disk(path, content):
        raise OSError("no space left on device")

    write_reports(run(target(records=[record()])), tmp_path)
    monkeypatch.setattr(write, "write", full_disk)
    with pytest.raises(OSError, match="no space"):
        write_reports(mixed(), tmp_path)
    # All that is left is the new run's stored form, which is written first.
    left = {name for name in REPORTS if (tmp_path / name).exists()}
    assert left == {stored.RECORDS, stored.RUN}
    assert stored.read(tmp_path).targets == mixed().targets
