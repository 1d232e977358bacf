"""From one call's failures to entries that have been tried against them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
import yaml

from opgate.checks.check import CallMode, Check, scope_of
from opgate.checks.compare import compare
from opgate.checks.elements import element_scope
from opgate.checks.judge import comparable
from opgate.checks.known import Explainer
from opgate.documents import reader
from opgate.documents.check import checked
from opgate.draft import narrowing
from opgate.draft.witnesses import witnesses, worst_alone
from opgate.dtypes import Array
from opgate.errors import UserError
from opgate.library.conditions import Scope, looks_at_answer
from opgate.library.issues import ELEMENT_KINDS, read_issue
from opgate.library.model import VALUE_KINDS, KnownIssue
from opgate.library.schema import IssueEntry
from opgate.results.grouping import group
from opgate.results.record import NoAnswer, Record, WrongAnswer
from opgate.spec.case import Case
from opgate.text import headline, plural
from opgate.verify.runner import Runner
from opgate.worker.protocol import Death, Reply

KINDS = (*get_args(WrongAnswer), *get_args(NoAnswer))
_NO_PATTERN = "The wrong answers follow no pattern that `opgate draft` knows."
_SAY_WHY = (
    "This entry accepts any answer, and so could hide another defect. Say in `where` what `got`",
    "is and remove `arbitrary`, or say there why the answer cannot be described.",
)


@dataclass
class Draft:
    entry: dict[str, Any] | None  # None: no witness was found
    notes: list[str] = field(default_factory=list)


@dataclass
class _Failure:
    record: Record
    check: Check
    answer: Reply | Death
    call_mode: CallMode


class Drafter:
    """For one operator on one target. What it drafts counts as known from then on."""

    def __init__(self, runner: Runner, cases: dict[str, Case]) -> None:
        self.runner, self.cases = runner, cases
        self._seen: list[tuple[Check, Reply | Death]] = []
        runner.observe, runner.giving_up.never = lambda *pair: self._seen.append(pair), True

    def drafts(self, records: Sequence[Record]) -> Iterator[Draft]:
        """`records` are those of one call. A case that fails in two ways takes two entries."""
        failed = [
            one for one in records if one.bad and one.kind in KINDS and one.case in self.cases
        ]
        for _ in KINDS:
            failures = [found for one in failed if (found := self._again(one))]
            failed, made = [], False
            for alike in group(failures, _cause).values():
                draft = self._draft(alike, records)
                failed += [one.record for one in alike] if draft.entry else []
                made = made or bool(draft.entry)
                yield draft
            if not made:
                return

    def _again(self, record: Record) -> _Failure | None:
        call_mode = next(one for one in self.runner.call_modes if one.key == record.key[:2])
        self._seen.clear()
        again = self.runner.once(self.runner.data_of(self.cases[record.case]), call_mode)
        return (
            _Failure(again, *self._seen[-1], call_mode)
            if again.bad and again.kind in KINDS
            else None
        )

    def _draft(self, failures: Sequence[_Failure], records: Sequence[Record]) -> Draft:
        first = failures[0].record
        count = plural(len(failures), "case")
        notes = [f"{count} failed, such as {first.case}:", headline(first.message)]
        modes = list(dict.fromkeys(one.record.mode for one in failures))
        right = (one for one in records if (one.status, one.check) == ("passed", first.check))
        right = (one for one in right if one.mode in modes and one.case in self.cases)
        passing = [self._scope(one, failures[0].call_mode) for one in right]
        entry: dict[str, Any] = {"id": "draft", "calls": first.call, "ops": first.op}
        if len(modes) < len(failures[0].call_mode.binding.entry.modes):
            entry["modes"] = ", ".join(modes)
        entry["kind"] = first.kind
        entry |= {"message": _pattern(first.message)} if first.kind == "raises" else {}
        entry |= {"signal": first.signal} if first.signal else {}
        for witness in witnesses([(one.record, one.check.data) for one in failures]):
            # A smaller input that fails alike also tells which conditions were only chance.
            if shown := self._failure_of(entry, witness, failures[0]):
                narrow, remarks = self._conditions([*failures, shown], passing)
                if issue := self._shown_by(entry | narrow, witness):
                    self.runner.issues.append(issue)
                    return Draft(entry | narrow | {"witness": witness}, notes + remarks)
        return Draft(None, [*notes, "No small input showed this, so there is no entry for it."])

    def _conditions(
        self, failures: Sequence[_Failure], passing: Sequence[Scope]
    ) -> tuple[dict[str, str], list[str]]:
        """`when` and `where`, and remarks on what else they cover."""
        op, kind = self.runner.op, failures[0].record.kind
        where = narrowing.ElementCondition(None, 0, False)
        if kind in ELEMENT_KINDS:
            where = narrowing.where(op, [part for one in failures for part in self._parts(one)])
        scopes, by_value = [one.check.scope for one in failures], self._goes_by_value(failures[0])
        exact = not (where.telling or by_value)
        when, cases = narrowing.when(op, scopes, passing, by_value, exact)
        keys, remarks = {"when": when} | ({"where": where.text} if where.text else {}), []
        if where.telling and where.right:
            remarks.append(f"It also covers {plural(where.right, 'right element')} of those.")
        if cases and not where.telling:
            remarks.append(f"It also covers {plural(cases, 'passing case')}.")
        if kind in VALUE_KINDS and not looks_at_answer(where.text):
            keys["arbitrary"] = _NO_PATTERN
            remarks += _SAY_WHY
        return keys, remarks

    def _goes_by_value(self, failure: _Failure) -> bool:
        """Whether the worst element is wrong wherever it stands, in a tensor of any length."""
        data = failure.check.data
        if not (alone := worst_alone(failure.record, data)):
            return False
        repeated = data.with_inputs([np.resize(x, 67) if x.ndim else x for x in alone])
        worst = self.runner.once(repeated, failure.call_mode).worst
        return bool(worst and worst.wrong == worst.total)

    def _scope(self, record: Record, call_mode: CallMode) -> Scope:
        data = self.runner.data_of(self.cases[record.case])
        return scope_of(data, call_mode._replace(mode=record.mode), self.runner.context.scope)

    def _parts(self, failure: _Failure) -> Iterator[tuple[Scope, Array]]:
        check, kind = failure.check, failure.record.kind
        assert isinstance(failure.answer, Reply) and kind
        outputs = comparable(check, failure.answer)
        for part in check.parts(outputs):
            found = compare(part.expected, part.got, check.poisoned).wrong
            wrong = next((v for k, v in found.items() if k == kind), np.zeros(part.got.shape, bool))
            scope = element_scope(check, part, outputs)
            yield scope, Explainer(check, self.runner.issues).unexplained(kind, wrong, scope)

    def _issue(self, entry: dict[str, Any], witness: dict[str, Any]) -> KnownIssue | None:
        """Read as the user's file will be."""
        own = {"id": f"draft-{len(self.runner.issues)}", "reason": "A draft.", "witness": witness}
        document = reader.parse(yaml.safe_dump(entry | own), "the draft")
        try:
            parsed = checked(IssueEntry, document, document.data)
            library = self.runner.session.target.library
            (issue,) = read_issue(document, (), parsed, library.bindings, library.catalog)
        except UserError:
            return None
        return issue

    def _failure_of(
        self, entry: dict[str, Any], witness: dict[str, Any], like: _Failure
    ) -> _Failure | None:
        self._seen.clear()
        if issue := self._issue(entry | {"when": "True"}, witness):
            record = self.runner.once(self.runner.data_of(issue), like.call_mode)
            if self._seen and _cause(
                found := _Failure(record, *self._seen[-1], like.call_mode)
            ) == _cause(like):
                return found
        return None

    def _shown_by(self, entry: dict[str, Any], witness: dict[str, Any]) -> KnownIssue | None:
        """The issue, if its witness fails just as it says, in every mode."""
        if not (issue := self._issue(entry, witness)):
            return None
        self.runner.issues.append(issue)
        try:
            records = list(self.runner.run([issue]))
        finally:
            self.runner.issues.pop()
        return issue if records and all(one.status == "known" for one in records) else None


def _pattern(message: str) -> str:
    """Its first line, whatever its numbers are."""
    line = re.sub(r" \(at [^()]*\)$", "", message.strip().partition("\n")[0])[:120]
    escaped = re.sub(r"([\\.^$*+?{}\[\]|()])", r"\\\1", line)
    return re.sub(r"0x[0-9a-f]+|\d+", lambda _: r"\w+", escaped)


def _cause(failure: _Failure) -> tuple[object, ...]:
    record = failure.record
    return (
        record.check,
        record.kind,
        record.signal,
        record.kind == "raises" and _pattern(record.message),
    )
