import json

import pytest
from report_samples import issue, mixed, passes, record, run, target

from opgate.report.summary import summary_json
from opgate.results.verdict import decide

GOOD = target("good", passes("good", "exp"))


@pytest.mark.parametrize(
    "other",
    [
        target(records=[record(status="known"), record("log[*]", "skipped")]),
        target(records=[record(flaky=True)]),
        target(state="not_run", required=False),
        target(issues=[issue()]),
    ],
)
def test_passes(other):
    verdict = decide(run(GOOD, other))
    assert (verdict.passed, verdict.reasons) == (True, [])


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (target(records=[record(status="failed")]), "1 case failed (exp)"),
        (target(records=[record(status="error", covers=9)]), "9 cases ended in an error (exp)"),
        (target(records=[record(status="error", kind="not_built")]), "ended in an error"),
        (target(records=[record(status="failed", kind="stale_issue")]), "1 case failed"),
        (target(issues=[issue(stale=True)]), "known issue sum-inf is stale"),
        (target(state="error", required=False, reason="no import\nmore"), "broke: no import"),
        (target(state="not_run", reason="no nvcc"), "required, but did not run: no nvcc"),
    ],
)
def test_fails_and_says_why(other, reason):
    verdict = decide(run(GOOD, other))
    assert not verdict.passed
    (only,) = verdict.reasons
    assert only.startswith("native: ") and reason in only


@pytest.mark.parametrize(
    "targets",
    [
        [],
        [target()],
        [target(records=[record(status="skipped")])],
        [target(state="not_run", required=False)],
    ],
)
def test_fails_when_nothing_ran(targets):
    assert decide(run(*targets)).reasons == ["no case ran, so nothing was verified"]


def test_tells_each_cause_once():
    stale = target(
        records=[record(status="failed", kind="stale_issue")], issues=[issue(stale=True)]
    )
    assert len(decide(run(stale)).reasons) == 1
    about_clang = [reason for reason in decide(mixed()).reasons if reason.startswith("clang")]
    assert about_clang == ["clang: build failed: exp.cc:3:9: error: expected ';'"]


def test_summary_keeps_the_contract():
    summary = json.loads(summary_json(mixed()))
    assert (summary["format"], summary["verdict"], summary["partial"]) == (1, "fail", True)
    assert summary["totals"] == {"passed": 30, "failed": 1, "error": 2, "known": 1, "skipped": 1}
    assert summary["flaky"] == summary["targets"]["native"]["flaky"] == 1
    assert summary["targets"]["native"]["verified"] == ["exp", "sum"]
    assert [each["ok"] for each in summary["targets"]["clang"]["build"]["attempts"]] == [False] * 2
    cuda = summary["targets"]["cuda"]
    assert (cuda["state"], cuda["reason"]) == ("not_run", "no nvcc; install CUDA")
    assert cuda["build"] is None

    whole = json.loads(summary_json(run(GOOD)))
    assert (whole["verdict"], whole["partial"], whole["reasons"]) == ("pass", False, [])
