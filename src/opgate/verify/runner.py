"""Running cases through a target's bindings, and making a record of each."""

import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from opgate import catalog, hiding
from opgate.build import tools
from opgate.cases.matrix import for_further_modes
from opgate.checks import large
from opgate.checks.case_data import Subject
from opgate.checks.check import Trial
from opgate.checks.explanation import explain
from opgate.checks.judge import Finding, comparable, judge
from opgate.checks.known import Explainer
from opgate.checks.packed import PackedTrial
from opgate.checks.resolution import BLUNT, TOO_BLUNT
from opgate.errors import UserError
from opgate.library import limits
from opgate.library.model import Binding, KnownIssue
from opgate.results.record import Record
from opgate.spec.case import Case
from opgate.verify.probe import target_scope
from opgate.verify.retries import Setbacks
from opgate.worker.process import StartError
from opgate.worker.protocol import Death, Reply, Request
from opgate.worker.session import Session

_BATCH_CASES, _BATCH_ELEMENTS = 64, 1 << 19
_EXPLAINED, _MANY = 5, 64

Way = tuple[Binding, str]  # a binding in one of its modes


class Runner:
    """Verifies one operator on one target."""

    def __init__(self, session: Session, op: str, call: str | None = None) -> None:
        self.session, self.op, target = session, catalog.operator(op), session.target
        self.scope = target_scope(target, session.probed, op)
        bindings = (one for one in target.library.bindings[op] if call in (None, one.name))
        self.ways: list[Way] = [(one, mode) for one in bindings for mode in one.entry.modes]
        self.issues = [
            issue
            for issue in target.library.issues
            if issue.op == op and issue.applies_to(self.scope)
        ]
        self.observe: Callable[[Trial, Reply | Death], None] = lambda trial, answer: None
        self.setbacks = Setbacks(session, op)
        self._stopped: dict[tuple[str, str], Finding] = {}
        self._explained = Counter[object]()
        self._in_every_mode: set[str] | None = None

    def record(self, way: Way, case: str, grad: str | None, finding: Finding) -> Record:
        names = self.session.target.name, self.op.name, self.op.family, way[0].name, way[1]
        made = Record(*names, case, "gradient" if grad else self.op.check, **vars(finding))
        made.message, made.stderr = hiding.scrub(made.message), hiding.scrub(made.stderr)
        return made

    def thin_modes(self, cases: Sequence[Case]) -> None:
        """Run only a covering share of these cases in each binding's further modes."""
        if any(len(binding.entry.modes) > 1 for binding, _ in self.ways):
            bound = (
                one
                for one in cases
                if any(b.takes(one.dtypes, one.grad, one.view) for b, _ in self.ways)
            )
            self._in_every_mode = {case.id for case in for_further_modes(list(bound))}

    def ways_for(self, item: Case | KnownIssue) -> list[Way]:
        if isinstance(item, Case):
            every_mode = self._in_every_mode is None or item.id in self._in_every_mode
            every_mode = every_mode and item.id not in self.op.large
            return [
                (binding, mode)
                for binding, mode in self.ways
                if binding.takes(item.dtypes, item.grad, item.view)
                and (every_mode or mode == binding.entry.modes[0])
            ]
        return [way for way in self.ways if item.concerns(way[0].name, way[1])]

    def run(self, items: Iterable[Case | KnownIssue]) -> Iterator[Record]:
        """A record for each case, or witness, in each way that is bound for its dtypes."""
        for record in self._records(items):
            if (
                record.status == "passed"
                and (record.resolution or 0) > BLUNT
                and not record.is_kept_input
            ):
                record.status, record.kind, record.message = "skipped", "blunt", TOO_BLUNT
            yield record

    def _records(self, items: Iterable[Case | KnownIssue]) -> Iterator[Record]:
        batch: list[Trial] = []
        elements = 0
        for item in items:
            if not (ways := self.ways_for(item)):
                continue
            if isinstance(item, Case) and item.id in self.op.large:
                yield from (self.large(item, way) for way in ways)
                continue
            subject = None
            for way in ways:
                try:
                    subject = subject or self.subject(item)
                    trial = self._trial(subject, way)
                except Exception as error:
                    yield self.record(way, *named(item), our_fault(error))
                    continue
                if trial.refusal:
                    yield self._refused(trial)
                else:
                    batch.append(trial)
                    elements += sum(x.size for x in subject.inputs)
            if len(batch) >= _BATCH_CASES or elements >= _BATCH_ELEMENTS:
                yield from self._run_batch(batch)
                batch, elements = [], 0
                # Or the last case's tensors would still be alive while the next are made.
                subject = trial = None  # type: ignore[assignment]
        yield from self._run_batch(batch)

    def large(self, case: Case, way: Way) -> Record:
        stretch = self.op.large[case.id]
        try:
            trial = self._trial(large.subject_of(stretch, self.session.plan.seed), way)
            if refusal := trial.refusal or large.refusal(stretch, trial):
                return self.record(way, case.id, None, Finding("skipped", refusal))
            finding, seconds = large.run(self.session, stretch, trial, self.issues)
        except (StartError, tools.Missing) as error:
            text = f"not run: a new worker could not start: {error}"
            finding, seconds = Finding("error", text, "unrecorded"), 0.0
        except Exception as error:
            finding, seconds = our_fault(error), 0.0
        return replace(self.record(way, case.id, None, finding), seconds=round(seconds, 6))

    def once(self, subject: Subject, way: Way, before: Sequence[Trial] = ()) -> Record:
        """Run given inputs in one way, after the steps that make the first of them, if any."""
        try:
            trial = self._trial(subject, way, before)
        except Exception as error:
            return self.record(way, subject.id, subject.grad, our_fault(error))
        if trial.refusal:
            return self._refused(trial)
        (record,) = self._run_batch([trial])
        return record

    def _trial(self, subject: Subject, way: Way, before: Sequence[Trial] = ()) -> Trial:
        entry = way[0].entry
        if entry.domain:
            subject = subject.with_inputs(limits.within(self.op, entry, subject.inputs))
        trial = (
            PackedTrial(subject, *way, self.scope)
            if entry.storage
            else Trial(subject, *way, self.scope, before)
        )
        trial.alone = Explainer(trial, self.issues).foresees("crash")
        return trial

    def subject(self, item: Case | KnownIssue) -> Subject:
        if isinstance(item, Case):
            seed = self.session.plan.seed
            return Subject.of(self.op, item, self.op.draw(item, seed), seed)
        witness = item.witness
        return Subject(
            self.op,
            item.case_id,
            witness.variables,
            witness.inputs,
            witness.attrs,
            witness.grad,
            witness_of=item,
            view=witness.view,
            exact_data=witness.exact,
        )

    def _run_batch(self, batch: Sequence[Trial]) -> Iterator[Record]:
        left = list(batch)
        while left:
            self._pay(0.0)
            for trial in [one for one in left if _way_key(one) in self._stopped]:
                left.remove(trial)
                finding = self._stopped[_way_key(trial)]
                yield self.record(trial.way, trial.subject.id, trial.subject.grad, finding)
            requests, since = [one.request() for one in left], time.monotonic()
            try:
                for place, answer in enumerate(self.session.answers(self.op.name, requests)):
                    record = self._settled(trial := left.pop(0), requests[place], answer)
                    died = isinstance(answer, Death) or answer.status == "fatal"
                    if died and record.status != "known":
                        self._pay(time.monotonic() - since)
                    yield record
                    # A worker whose wrong answer is not the case's own may be corrupt.
                    if _way_key(trial) in self._stopped or (record.flaky and not died):
                        self.session.abandon()
                        break
                    since = time.monotonic()
            except (StartError, tools.Missing) as error:
                text = f"not run: a new worker could not start: {error}"
                self._stop(Finding("error", text, "unrecorded"))
                self._pay(time.monotonic() - since)

    def _pay(self, seconds: float) -> None:
        """Count the time that a dead worker has cost, and stop once the budget is spent."""
        if budget := self.session.budget:
            if seconds:
                budget.spend(self.op.name, seconds)
            if finding := budget.exhausted(self.op.name):
                self._stop(finding)

    def _stop(self, finding: Finding) -> None:
        for binding, mode in self.ways:
            self._stopped.setdefault((binding.name, mode), finding)

    def _settled(self, trial: Trial, request: Request, answer: Reply | Death) -> Record:
        """The first answer decides. A second try only says where the fault lies."""
        record = self._judged(trial, answer, observed=True)
        record.seconds = round(answer.seconds, 6) if isinstance(answer, Reply) else 0.0
        if record.is_fault and record.kind != "stale_issue":
            self._explain(record, trial, answer)
            self.setbacks.retry(record, request, lambda again: self._judged(trial, again))
        if finding := self.setbacks.gives_up(record):
            self._stopped[_way_key(trial)] = finding
        return record

    def _explain(self, record: Record, trial: Trial, answer: Reply | Death) -> None:
        """The first few failures get a thorough search, and the first few of larger outputs."""
        if record.kind == "value" and record.worst and isinstance(answer, Reply):
            key = record.call, record.check, trial.subject.variables, record.worst.total >= _MANY
            self._explained[key] += 1
            outputs = comparable(trial, trial.decoded(answer))
            if text := explain(trial, outputs, self._explained[key] <= _EXPLAINED):
                record.message += f"; {text}"

    def _judged(self, trial: Trial, answer: Reply | Death, observed: bool = False) -> Record:
        try:
            answer = trial.decoded(answer) if isinstance(answer, Reply) else answer
            if observed:
                self.observe(trial, answer)
            finding = judge(trial, answer, self.issues)
        except Exception as error:
            finding = our_fault(error)
        if observed:
            return self._finished(trial, finding)
        return self.record(trial.way, trial.subject.id, trial.subject.grad, finding)

    def _refused(self, trial: Trial) -> Record:
        absent = trial.binding.is_absent(trial.scope)
        return self._finished(
            trial, Finding("skipped", str(trial.refusal), "absent" if absent else None)
        )

    def _finished(self, trial: Trial, finding: Finding) -> Record:
        # A release that lacks the call declines it, and then has no defect in it to show.
        declined = finding.status == "skipped" and (finding.kind == "absent" or not trial.refusal)
        if (issue := trial.subject.witness_of) and not declined:
            finding = of_witness(issue, finding)
        return self.record(trial.way, trial.subject.id, trial.subject.grad, finding)


def named(item: Case | KnownIssue) -> tuple[str, str | None]:
    """The id of a case or a witness, and its `grad_req`s."""
    return (item.id, item.grad) if isinstance(item, Case) else (item.case_id, item.witness.grad)


def _way_key(trial: Trial) -> tuple[str, str]:
    return trial.binding.name, trial.mode


def of_witness(issue: KnownIssue, finding: Finding) -> Finding:
    """A witness must fail in the way that its issue says. An intermittent one may also pass."""
    name = issue.entry.id
    if finding.status == "passed" and issue.entry.witness.intermittent:
        return replace(finding, message="the defect did not show this time", issues=[name])
    if finding.status == "passed":
        text = (
            f"the witness of {name} passes; remove the issue, or narrow it to where it still fails"
        )
    elif finding.status == "skipped":
        text = f"the witness of {name} cannot run: {finding.message}"
    elif finding.status == "known" and name not in finding.issues:
        text = f"the witness of {name} shows only {', '.join(finding.issues)}"
    else:
        return finding
    return Finding("failed", text, "stale_issue", issues=[name])


def our_fault(error: Exception) -> Finding:
    """A broken reference or condition must cost its cases, and not pass for the library's fault."""
    if isinstance(error, UserError):
        return Finding("error", f"in the library's bindings or known issues, {error}", "judge")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{frame.filename.rpartition('/')[2]}:{frame.lineno}"
    return Finding("error", f"the judge raised {type(error).__name__} at {where}: {error}", "judge")
