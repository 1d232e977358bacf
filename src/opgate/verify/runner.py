"""Running one operator's cases on one target, in batches."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from opgate.build import tools
from opgate.checks import batch as batching
from opgate.checks.case_data import CaseData
from opgate.checks.check import Answer, CallMode, Check, Context
from opgate.checks.kinds import check_for
from opgate.checks.known import Explainer
from opgate.checks.resolution import BLUNT, TOO_BLUNT
from opgate.library.model import KnownIssue
from opgate.oracle.cache import ReferenceCache
from opgate.results.finding import Finding
from opgate.results.record import Record
from opgate.spec.case import Case
from opgate.verify.call_modes import CallModes
from opgate.verify.giving_up import GivingUp
from opgate.verify.probe import target_scope
from opgate.verify.recording import Recorder, named, our_fault
from opgate.verify.retries import Retries
from opgate.worker.process import StartError
from opgate.worker.protocol import Death, Fetch, Reply, Request
from opgate.worker.session import Session

_BATCH_CASES, _BATCH_ELEMENTS = 64, 1 << 19


class Runner:
    def __init__(
        self,
        session: Session,
        op: str,
        call: str | None = None,
        cache: ReferenceCache | None = None,
    ) -> None:
        self.cache = cache
        target, library = session.target, session.target.library
        self.session, self.op = session, target.operator(op)
        scope = target_scope(target, session.probed, op)
        self.context = Context(scope, library.catalog.storages, session.plan.memory_mb)
        bindings = (one for one in target.bindings(op) if call in (None, one.name))
        self.call_modes = CallModes(self.op, bindings)
        self.issues = [one for one in library.issues if one.op == op and one.applies_to(scope)]
        self.observe: Callable[[Check, Answer], None] = lambda check, answer: None
        self.recorder, self.retries = Recorder(target.name, self.op), Retries(session, op)
        self.giving_up = GivingUp(op, self.call_modes, session.budget)

    def data_of(self, item: Case | KnownIssue) -> CaseData:
        if isinstance(item, Case):
            return CaseData.drawn(self.op, item, self.session.plan.seed, self.cache)
        return CaseData.of_witness(self.op, item)

    def run(self, items: Iterable[Case | KnownIssue]) -> Iterator[Record]:
        """A record for each case, or witness, from each call and mode that is bound for it."""
        for record in self._records(items):
            blunt = (record.resolution or 0) > BLUNT and not record.has_literal_inputs
            if record.status == "passed" and blunt:
                record.status, record.kind, record.message = "skipped", "blunt", TOO_BLUNT
            yield record

    def expect(self, cases: Iterable[Case]) -> None:
        """Only make the references, for the cache. Whatever goes wrong is met again by `run`."""
        for case in (one for one in cases if self.call_modes.of(one)):
            with suppress(Exception):
                data = self.data_of(case)
                checks = (check_for(data, one, self.context) for one in self.call_modes.of(case))
                for check in (one for one in checks if not one.refusal):
                    deque(check.pieces(), maxlen=0)

    def once(self, data: CaseData, call_mode: CallMode, before: Sequence[Check] = ()) -> Record:
        """Run given inputs through one call, after any steps that make the first of them."""
        try:
            check = self._check(data, call_mode, before)
        except Exception as error:
            return self.recorder.record(call_mode, data.id, data.grad, our_fault(error))
        if check.refusal:
            return self.recorder.of_refusal(check)
        (record,) = self._run_batch([check])
        return record

    def _records(self, items: Iterable[Case | KnownIssue]) -> Iterator[Record]:
        batch: list[Check] = []
        elements = 0
        for item in items:
            data = check = None
            for call_mode in self.call_modes.of(item):
                try:
                    data = data or self.data_of(item)
                    check = self._check(data, call_mode)
                except Exception as error:
                    yield self.recorder.record(call_mode, *named(item), our_fault(error))
                    continue
                if check.refusal:
                    yield self.recorder.of_refusal(check)
                elif check.holds_worker:
                    yield from self._run_batch([check])
                else:
                    batch.append(check)
                    elements += sum(x.size for x in data.inputs)
            if len(batch) >= _BATCH_CASES or elements >= _BATCH_ELEMENTS:
                yield from self._run_batch(batch)
                batch, elements = [], 0
        yield from self._run_batch(batch)

    def _check(self, data: CaseData, call_mode: CallMode, before: Sequence[Check] = ()) -> Check:
        check = check_for(data, call_mode, self.context, before)
        explainer = Explainer(check, self.issues)
        # An invalid call that is known to be taken may write anywhere.
        check.alone = explainer.foresees("crash") or explainer.foresees("accepted")
        return check

    def _run_batch(self, batch: Sequence[Check]) -> Iterator[Record]:
        left, giving_up = list(batch), self.giving_up
        while left:
            giving_up.charge(0.0)
            for check in list(left):
                if finding := giving_up.on(check.call_mode):
                    left.remove(check)
                    yield self.recorder.of_check(check, finding)
            requests, since = [one.request() for one in left], time.monotonic()
            try:
                for place, answer in enumerate(self._answers(list(left), requests)):
                    record = self._settled(check := left.pop(0), requests[place], answer)
                    died = isinstance(answer, Death) or answer.status == "fatal"
                    if died and record.status != "known":
                        giving_up.charge(time.monotonic() - since)
                    yield record
                    # A worker may be corrupt if its wrong answer is not the case's own, or if
                    # it has run an invalid call to the end.
                    corrupt = (record.flaky or (record.bad and check.invalidity)) and not died
                    if corrupt or check.holds_worker or giving_up.on(check.call_mode):
                        self.session.abandon()
                        break
                    since = time.monotonic()
            except (StartError, tools.Missing) as error:
                text = f"not run: a new worker could not start: {error}"
                giving_up.stop(Finding("error", text, "unrecorded"))
                giving_up.charge(time.monotonic() - since)

    def _answers(self, checks: Sequence[Check], requests: Sequence[Request]) -> Iterator[Answer]:
        """One for each. Those that can be judged together are held back, up to the first death."""
        held: list[tuple[Check, Answer]] = []
        suiting = [*map(batching.suits, checks), False]
        for place, answer in enumerate(self.session.answers(self.op.name, requests)):
            if not suiting[place]:
                yield answer
                continue
            held.append((checks[place], answer))
            if not suiting[place + 1] or isinstance(answer, Death) or answer.status != "ok":
                batching.accept(held)
                yield from (one for _, one in held)
                held = []

    def _settled(self, check: Check, request: Request, answer: Answer) -> Record:
        """The first answer decides. A second try only says where the fault lies."""
        recorder = self.recorder
        record = recorder.of_first_try(check, self._judged(check, answer, observed=True))
        record.seconds = round(answer.seconds, 6) if isinstance(answer, Reply) else 0.0
        if record.is_fault and record.kind != "stale_issue" and not check.holds_worker:
            recorder.explain(record, check, answer)
            self.retries.retry(
                record, request, lambda again: recorder.of_check(check, self._judged(check, again))
            )
        self.giving_up.count(record)
        return record

    def _judged(self, check: Check, answer: Answer, observed: bool = False) -> Finding:
        try:
            answer = check.decoded(answer) if isinstance(answer, Reply) else answer
            if observed and not check.holds_worker:
                self.observe(check, answer)
            return check.judge(answer, self.issues, self._fetch)
        except Exception as error:
            return our_fault(error)

    def _fetch(self, wanted: Fetch) -> Answer:
        (answer,) = self.session.worker_for(self.op.name).call([wanted])
        return answer
