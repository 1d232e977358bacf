"""A run's known issues by root cause, each with the cases that it hides."""

from collections import Counter
from dataclasses import dataclass

from opgate.results.gravity import gravity
from opgate.results.grouping import group
from opgate.results.records import RecordGroup
from opgate.results.run import IssueResult, Run, TargetResult
from opgate.text import command_line


@dataclass
class Hidden:
    """The cases of one operator and check that an issue explains."""

    op: str
    check: str
    cases: int
    of: int  # those that ran


@dataclass
class IssueUse:
    target: str
    hidden: list[Hidden]
    stale: bool
    reproducer: str  # the command that writes one

    @property
    def cases(self) -> int:
        return sum(one.cases for one in self.hidden)


@dataclass
class KnownIssue:
    """Targets of one library mostly share an issue, so it is told once."""

    issue: IssueResult
    uses: list[IssueUse]

    @property
    def stale(self) -> bool:
        return any(use.stale for use in self.uses)

    @property
    def operators(self) -> list[str]:
        return list(dict.fromkeys(one.op for use in self.uses for one in use.hidden))


@dataclass
class Cause:
    """The known issues that have one root cause."""

    name: str
    issues: list[KnownIssue]
    cases: int  # a case that two of them explain counts once

    @property
    def stale(self) -> bool:
        return any(known.stale for known in self.issues)

    @property
    def minor(self) -> bool:
        return all(known.issue.minor for known in self.issues)

    @property
    def operators(self) -> list[str]:
        return list(dict.fromkeys(op for known in self.issues for op in known.operators))

    @property
    def gravity(self) -> tuple[bool, int]:
        return min(gravity(one.issue.kind.split(", "), one.issue.minor) for one in self.issues)


def causes(run: Run) -> list[Cause]:
    """Stale ones first, since they fail the run. Then the gravest, and those that hide most."""
    found: dict[tuple[str, ...], KnownIssue] = {}
    cases = Counter[str]()
    for target in run.targets:
        census, ran = target.records.census, Counter[tuple[str, str]]()
        cause_of = {issue.id: issue.cause or issue.id for issue in target.issues}
        for record in (one for one in census if one.ran):
            ran[record.op, record.check] += record.covers
        for record in (one for one in census if one.status == "known"):
            cases.update({cause_of.get(name, name): record.covers for name in record.issues})
        naming = group(((name, one) for one in census for name in one.issues), lambda x: x[0])
        for issue in target.issues:
            key = (issue.id, issue.kind, issue.condition, issue.reason, issue.witness, *issue.calls)
            records = [record for _, record in naming.get(issue.id, [])]
            command = _reproducer(run, target, issue, records[0]) if records else ""
            use = IssueUse(target.name, _hidden(records, ran), issue.stale, command)
            found.setdefault(key, KnownIssue(issue, [])).uses.append(use)
    ordered = sorted(found.values(), key=lambda known: (not known.stale, known.issue.minor))
    by_cause = group(ordered, lambda known: known.issue.cause or known.issue.id)
    listed = (Cause(name, issues, cases[name]) for name, issues in by_cause.items())
    return sorted(listed, key=lambda cause: (not cause.stale, cause.gravity, -cause.cases))


def _hidden(records: list[RecordGroup], ran: Counter[tuple[str, str]]) -> list[Hidden]:
    return [
        Hidden(*key, sum(one.covers for one in alike if one.status == "known"), ran[key])
        for key, alike in group(records, lambda one: (one.op, one.check)).items()
    ]


def _reproducer(run: Run, target: TargetResult, issue: IssueResult, record: RecordGroup) -> str:
    built = run.origin.config.get("targets", {}).get(target.name, {}).get("build")
    witness, file = f"{record.op}[witness={issue.id}]", f"{issue.id}.{'cpp' if built else 'py'}"
    words = ["opgate", "replay", target.name, witness, "--call", record.call]
    return command_line([*words, *run.replay_flags, "--reproducer", file])
