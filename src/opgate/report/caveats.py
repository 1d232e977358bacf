"""What limits the meaning of a pass: known issues, declarations and skipped cases.

Targets of one library mostly share these, so each is told once with the targets it applies to.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from opgate.results.grouping import group
from opgate.results.run import IssueResult, Run


@dataclass
class IssueUse:
    target: str
    explained: int  # cases
    stale: bool


@dataclass
class KnownIssue:
    issue: IssueResult
    uses: list[IssueUse]

    @property
    def stale(self) -> bool:
        return any(use.stale for use in self.uses)


@dataclass
class Cause:
    """The known issues that have one root cause."""

    name: str
    issues: list[KnownIssue]

    @property
    def stale(self) -> bool:
        return any(known.stale for known in self.issues)

    @property
    def minor(self) -> bool:
        return all(known.issue.minor for known in self.issues)


@dataclass
class Declared:
    kind: str
    text: str
    reason: str
    calls: list[str]
    targets: list[str]


@dataclass
class Skipped:
    reason: str
    cases: int  # over all its targets
    operators: list[str]
    targets: list[str]


def known_issues(run: Run) -> list[KnownIssue]:
    """Stale ones first, since they fail the run."""
    found: dict[tuple[str, ...], KnownIssue] = {}
    for target in run.targets:
        explained: Counter[str] = Counter()
        for record in target.records.census:
            if record.status == "known":
                explained.update(dict.fromkeys(record.issues, record.covers))
        for issue in target.issues:
            key = (issue.id, issue.kind, issue.condition, issue.reason, issue.witness, *issue.calls)
            use = IssueUse(target.name, explained[issue.id], issue.stale)
            found.setdefault(key, KnownIssue(issue, [])).uses.append(use)
    return sorted(found.values(), key=lambda known: not known.stale)


def causes(run: Run) -> list[Cause]:
    """Those with a stale issue first, and the minor ones last."""
    found = group(known_issues(run), lambda known: known.issue.cause or known.issue.id)
    listed = (Cause(name, issues) for name, issues in found.items())
    return sorted(listed, key=lambda cause: (not cause.stale, cause.minor))


def declarations(run: Run) -> dict[str, list[Declared]]:
    """By kind. An entry holds for each of its calls on each of its targets."""
    targets_of: dict[tuple[str, str, str, tuple[str, ...]], list[str]] = {}
    for target in run.targets:
        grouped = group(target.declarations, lambda each: (each.kind, each.text, each.reason))
        for (kind, text, reason), same in grouped.items():
            calls = tuple(_distinct(each.call for each in same))
            targets_of.setdefault((kind, text, reason, calls), []).append(target.name)
    entries = [
        Declared(kind, text, reason, list(calls), targets)
        for (kind, text, reason, calls), targets in targets_of.items()
    ]
    return dict(sorted(group(entries, lambda entry: entry.kind).items()))


def skipped(run: Run) -> list[Skipped]:
    """By reason, the one that costs the most cases first."""
    records = (each for t in run.targets for each in t.records.census if each.status == "skipped")
    entries = [
        Skipped(
            reason,
            cases=sum(record.covers for record in members),
            operators=_distinct(record.op for record in members),
            targets=_distinct(record.target for record in members),
        )
        for reason, members in group(records, lambda record: record.message).items()
    ]
    return sorted(entries, key=lambda entry: -entry.cases)


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
