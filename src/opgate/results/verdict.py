"""Pass or fail, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from opgate.results.changes import count
from opgate.results.grouping import group
from opgate.results.records import RecordGroup
from opgate.results.run import Run, TargetResult
from opgate.results.unchecked import has_verdict, not_checked
from opgate.text import headline, one_line, plural, some

NOTHING_RAN = "no case ran, so nothing was verified"
_ALL_BLUNT = "every case would have passed a 10% error, so nothing was verified"
_IDLE_NAMED = 10


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reasons: list[str]  # a line for each cause of failure; none on a pass

    @property
    def word(self) -> str:
        return "pass" if self.passed else "fail"


def decide(run: Run) -> Verdict:
    reasons = [
        one_line(f"{target.name}: {reason}") for target in run.targets for reason in _faults(target)
    ]
    reasons += map(one_line, run_faults(run))
    if not anything_ran(run):
        blunt = any(one.kind == "blunt" for each in run.targets for one in each.records.census)
        reasons.append(_ALL_BLUNT if blunt else NOTHING_RAN)
    return Verdict(passed=not reasons, reasons=reasons)


def run_faults(run: Run) -> list[str]:
    """What fails a run without being any one record's fault."""
    lost = run.comparison.unacknowledged if run.comparison else []
    return [*run.faults, *_idle_targets(run)] + [
        f"{target}: {plural(count(own), 'case')} of the baseline no longer run "
        f"({some(list(dict.fromkeys(one.op for one in own)))}); restore, or see `acknowledge`"
        for target, own in group(lost, lambda change: change.target).items()
    ]


def _idle_targets(run: Run) -> Iterator[str]:
    """Required ones that ran no case, though nothing narrowed them and no record fails."""
    narrowed = any(not one.startswith("only=") for one in run.selection)
    if narrowed or run.tier not in ("quick", "full") or not anything_ran(run):
        return
    for target in (one for one in run.targets if one.required and one.state == "ran"):
        reasons = list(dict.fromkeys(not_checked(run, target).values()))
        if reasons and not _checked(target) and not any(one.bad for one in target.records.census):
            yield f"{target.name}: required, but no case ran ({some(reasons, 2)})"


def anything_ran(run: Run) -> bool:
    return any(map(_checked, run.targets))


def _checked(target: TargetResult) -> bool:
    return any(has_verdict(pair.census) for pair in target.records.pairs.values())


def state_fails(target: TargetResult) -> bool:
    """Whether a target fails the run whatever its records say."""
    return target.state == "error" or (target.state == "not_run" and target.required)


def state_words(target: TargetResult) -> str:
    if target.state == "not_run":
        return "required, but did not run" if target.required else "optional, and did not run"
    if target.state == "error":
        return "build failed" if target.build and target.build.state == "error" else "broke"
    return "ran"


def state_reason(target: TargetResult) -> str:
    """The build's own words, such as the compiler's error, if it is the build that is missing."""
    if target.build and target.build.state != "built":
        return target.build.reason or target.reason
    return target.reason


def state_line(target: TargetResult) -> str:
    """`build failed: exp.cc:3: expected ';'`."""
    reason = headline(state_reason(target))
    return f"{state_words(target)}: {reason}" if reason else state_words(target)


def _faults(target: TargetResult) -> Iterator[str]:
    # A broken target or a stale issue has records too. Each cause is told once.
    told = set()
    if state_fails(target):
        told.add("not_built")
        yield state_line(target)
    stale = [issue.id for issue in target.issues if issue.stale]
    if stale:
        told.add("stale_issue")

    bad = [one for one in target.records.census if one.bad and one.kind not in told]
    if failed := [record for record in bad if record.status == "failed"]:
        yield _cases_that("failed", failed)
    idle = [record for record in bad if record.kind == "all_skipped"]
    if errors := [one for one in bad if one.status == "error" and one.kind != "all_skipped"]:
        yield _cases_that("ended in an error", errors)
    yield from (f"{one.op}: {headline(one.message, 400)}" for one in idle[:_IDLE_NAMED])
    if rest := [one.op for one in idle[_IDLE_NAMED:]]:
        yield f"nor did any case of {some(rest)}"
    for name in stale:
        yield f"known issue {name} is stale: its witness passes, so remove or narrow it"


def _cases_that(outcome: str, records: list[RecordGroup]) -> str:
    operators = list(dict.fromkeys(record.op for record in records))
    cases = sum(record.covers for record in records)
    return f"{plural(cases, 'case')} {outcome} ({some(operators)})"
