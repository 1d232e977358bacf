"""Checking each case's answer, and then timing those that are right.

Runs are split into rounds. Each round has new worker processes, and goes through a whole batch of
cases with the targets in turn. So what differs between rounds is what differs between two runs of
one build: where memory falls, and what else the machine is doing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np

from opgate import hiding
from opgate.bench import cases
from opgate.checks.case_data import CaseData
from opgate.checks.check import CallMode, Check
from opgate.config.plan import Plan
from opgate.dtypes import Array
from opgate.results.record import Record
from opgate.results.timing import Measurement, Times
from opgate.spec.case import Case
from opgate.verify.recording import our_fault
from opgate.verify.runner import Runner
from opgate.worker.protocol import Death, Reply, Request, Timing
from opgate.worker.session import Session

ROUNDS = 5
_BATCH_BYTES = 2 << 30

_SharedData = dict[tuple[object, str], CaseData]  # by reference and case id


@dataclass
class Timed:
    """A record of a check and, if that passed, what is needed to time the case."""

    record: Record
    session: Session
    request: Request | None = None
    rounds: list[Array] = field(default_factory=list)
    peaks: list[int] = field(default_factory=list)

    def measurement(self) -> Measurement:
        record = self.record
        phase = "backward" if record.check == "gradient" else "forward"
        names = record.target, record.op, record.family, record.call, record.case
        why = f"known issue: {', '.join(record.issues)}" if record.issues else record.message
        found = Measurement(*names, phase, record.status, why)
        if record.status == "passed":
            runs = np.concatenate(self.rounds)
            figures = map(float, [runs.mean(), *np.percentile(runs, [50, 90, 99])])
            mean, p50, p90, p99 = figures
            fastest = [float(one.min()) for one in self.rounds]
            found.seconds = Times(len(runs), mean, p50, p90, p99, fastest)
            found.peak_bytes = max(self.peaks) if min(self.peaks) >= 0 else None
        return found


def measure(
    plan: Plan, sessions: Sequence[Session], say: Callable[[str, list[Record]], None]
) -> Iterator[Timed]:
    batch: list[Timed] = []
    for op in (ops := plan.bound_ops):
        bound = [one for one in sessions if op in plan.ops_for(one.target)]
        checked = list(_checked(plan, [Runner(one, op) for one in bound])) if bound else []
        say(op, [one.record for one in checked])
        batch += checked
        held = {id(x): x.nbytes for one in batch for x in _arrays(one.request)}
        if sum(held.values()) > _BATCH_BYTES or op == ops[-1]:
            _time(plan, sessions, batch)
            yield from batch
            batch = []


def _arrays(request: Request | None) -> list[Array]:
    back = request.backward if request else None
    found = [
        *(request.inputs if request else ()),
        *([*back.buffers, *back.cotangents] if back else ()),
    ]
    return [x for x in found if x is not None]


def _checked(plan: Plan, runners: Sequence[Runner]) -> Iterator[Timed]:
    """A size at a time, for every target that has it, since they share the reference's work."""
    sizes = [cases.choices(plan, one.session.target, one.op.name) for one in runners]
    for of_each in zip_longest(*sizes, fillvalue=list[Case]()):
        shared_data: _SharedData = {}
        forward = [
            (runner, call_mode, _first_taken(runner, call_mode, choices, shared_data))
            for runner, choices in zip(runners, of_each, strict=True)
            # Further modes build a graph on every call, and that is what would be timed.
            for call_mode in runner.call_modes.first_modes
        ]
        shared_data.clear()
        yield from (found[1] for _, _, found in forward if found)
        for runner, call_mode, found in forward:
            ran = found and found[1].record.status != "skipped"
            case = found and ran and cases.backward(runner.op, found[0])
            if case and (taken := _first_taken(runner, call_mode, [case], shared_data)):
                yield taken[1]


def _first_taken(
    runner: Runner, call_mode: CallMode, choices: Sequence[Case], shared_data: _SharedData
) -> tuple[Case, Timed] | None:
    """Targets share `shared_data`, and so the work of a reference."""
    checks: list[Check] = []
    runner.observe = lambda check, answer: checks.append(check)
    taken = [case for case in choices if call_mode.binding.takes(case.dtypes, case.grad)]
    declined = None
    for case in (one for one in taken if one.dtypes == taken[0].dtypes):
        try:
            key = runner.op.reference, case.id
            shared_data[key] = shared_data.get(key) or runner.data_of(case)
            record = runner.once(shared_data[key], call_mode)
        except Exception as error:
            record = runner.recorder.record(call_mode, case.id, case.grad, our_fault(error))
        request = checks[-1].request() if record.status == "passed" else None
        found = case, Timed(record, runner.session, request)
        if record.status != "skipped":
            return found
        declined = declined or found
    return declined


def _time(plan: Plan, sessions: Sequence[Session], batch: Sequence[Timed]) -> None:
    shares = np.array_split(range(plan.bench.runs), min(ROUNDS, plan.bench.runs))
    for number, share in enumerate(shares):
        for session in sessions:
            session.abandon()
        # No target always goes first.
        for one in batch[:: -1 if number % 2 else 1]:
            if one.request and one.record.status == "passed":
                # Sent alone, so that no later request crosses the pipe while this one is timed.
                request = replace(one.request, timing=Timing(plan.bench.warmup, len(share)))
                (answer,) = one.session.answers(one.record.op, [request])
                _note(one, answer)
    for one in batch:
        one.request = None


def _note(timed: Timed, answer: Reply | Death) -> None:
    if isinstance(answer, Reply) and answer.status == "ok":
        timed.rounds.append(answer.outputs[0])
        timed.peaks.append(int(answer.outputs[1][0]))
        return
    record, died = timed.record, isinstance(answer, Death)
    record.status, record.error_ratio = "error", None
    said = hiding.scrub(answer.message)
    record.message = f"right once, but when called again: {'the worker ' * died}{said}"
    record.kind = answer.kind if isinstance(answer, Death) else "raises"
    if isinstance(answer, Death):
        record.signal, record.stderr = answer.signal, hiding.scrub(answer.stderr)
