"""`junit.xml` and the files in `ops/`, joined from suites that are each serialised alone."""

from collections import Counter
from collections.abc import Iterable, Iterator

from opgate import codebase, files
from opgate.report.suites import FOLDS, WHOLE, Suite, Suites, counts, note
from opgate.results.grouping import by_pair
from opgate.results.record import Status
from opgate.results.run import Run, TargetResult
from opgate.results.verdict import (
    NOTHING_RAN,
    anything_ran,
    run_faults,
    state_fails,
    state_line,
    state_reason,
)

SIZE_LIMIT = 30_000_000  # GitLab refuses larger files


class JUnit:
    """The JUnit documents of one run."""

    def __init__(self, run: Run) -> None:
        self.run, self.pairs = run, by_pair(run)
        self._targets = {target.name: target for target in run.targets}
        setting = run.tier, run.seed, run.replay_flags
        self._suites = {
            one.name: Suites(one.name, *setting, {issue.id: issue.reason for issue in one.issues})
            for one in run.targets
        }

    def whole(self, limit: int = SIZE_LIMIT) -> str:
        """`junit.xml`, folded as little as keeps it under `limit` bytes."""
        notes = [*self._run_notes(), *(s for t in self.run.targets for s in _target_notes(t))]
        if not all(pair.digest for pair in self.pairs.values()):
            return self._folded(limit, notes)
        pairs = [(names, pair.digest) for names, pair in self.pairs.items()]
        key = files.digest(codebase.digest(), limit, notes, pairs, list(self._suites.values()))
        if (kept := files.memo.recalled("junit.xml", key)) is None:
            files.memo.keep("junit.xml", key, kept := self._folded(limit, notes).encode())
        return kept.decode()

    def _folded(self, limit: int, notes: list[Suite]) -> str:
        *mild, last = WHOLE, *FOLDS
        for fold in mild:
            if document := _document_within(limit, notes, self._all(fold)):
                return document
        return _document([*notes, *self._all(last)])

    def _all(self, fold: str) -> Iterator[Suite]:
        return (self._suites[target].of(pair, fold) for (target, _), pair in self.pairs.items())

    def operator(self, target: str, op: str) -> str:
        """`ops/TARGET/OP.xml`."""
        result = self._targets[target]
        suites = list(_state_note(result))
        if (target, op) in self.pairs:
            suites.append(self._suites[target].of(self.pairs[target, op]))
        elif not suites:
            reason = "has no binding" if op in result.unbound else "has no case in this selection"
            suites.append(note(target, op, f"{op}[*]", "skipped", f"{op} {reason} on {target}"))
        return _document(suites)

    def _run_notes(self) -> Iterator[Suite]:
        if self.run.selection:
            message = f"this run covers only: {'; '.join(self.run.selection)}"
            yield note("opgate", "run", "everything is selected", "skipped", message)
        for number, fault in enumerate(run_faults(self.run), 1):
            yield note("opgate", "run", f"fault {number}", "failed", fault)
        if not anything_ran(self.run):
            yield note("opgate", "run", "some case ran", "error", NOTHING_RAN)


def _target_notes(target: TargetResult) -> Iterator[Suite]:
    """What fails or limits a target without being one of its records."""
    yield from _state_note(target)
    if not any(record.kind == "stale_issue" and record.bad for record in target.records.census):
        for issue in target.issues:
            if issue.stale:
                message = f"known issue {issue.id} is stale: its witness passes"
                yield note(target.name, "known_issues", issue.id, "failed", message)


def _state_note(target: TargetResult) -> Iterator[Suite]:
    if target.state != "ran":
        status: Status = "error" if state_fails(target) else "skipped"
        message = f"{target.name}: {state_line(target)}"
        logs = [f"log: {each.log}" for each in (target.build.attempts if target.build else [])]
        text = "\n".join([message, "", state_reason(target), *logs])
        yield note(target.name, "target", "the target runs", status, message, text)


def _document(suites: list[Suite]) -> str:
    statuses: Counter[Status] = sum((suite.statuses for suite in suites), Counter())
    totals = counts(statuses, sum(suite.seconds for suite in suites))
    attributes = " ".join(f'{name}="{value}"' for name, value in totals.items())
    head = ['<?xml version="1.0" encoding="utf-8"?>', f'<testsuites name="opgate" {attributes}>']
    return "\n".join([*head, *(suite.xml for suite in suites), "</testsuites>", ""])


def _document_within(limit: int, notes: list[Suite], suites: Iterable[Suite]) -> str | None:
    """The document, or nothing as soon as it is sure to be too large."""
    kept, size = list(notes), 0
    for suite in suites:
        kept.append(suite)
        size += len(suite.xml)
        if size >= limit:
            return None
    document = _document(kept)
    return document if len(document.encode()) < limit else None
