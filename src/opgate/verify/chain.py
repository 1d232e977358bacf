"""Running programs: first a step at a time, and then, in a Python library, as a whole.

Each step is judged on what the library gave the step before, so no error adds up, and known
issues apply as they do to any case. The whole program must then pass its last step's check. That
is owed only if every earlier result was exact: a fused step may round less than one alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from opgate import dtypes
from opgate.cases import injection
from opgate.checks.case_data import CaseData
from opgate.checks.check import CallMode, Check
from opgate.dtypes import Array
from opgate.library.model import Binding, KnownIssue, Regression
from opgate.results.finding import Finding
from opgate.results.record import Record
from opgate.spec.case import Case
from opgate.spec.program import Program
from opgate.verify.recording import of_witness
from opgate.verify.runner import Runner
from opgate.worker.protocol import Death, Reply
from opgate.worker.session import Session

AS_A_WHOLE = "each step is right alone, but not the program as a whole: "


def follows(binding: Binding, step: Case, call_mode: CallMode) -> bool:
    """Whether a binding can make its result in the tensors and the mode of another."""
    entry = binding.entry
    alike = entry.adapter == call_mode.binding.entry.adapter and call_mode.mode in entry.modes
    return alike and binding.takes(step.dtypes, None)


class Chain:
    """Runs cases and programs on one target, through one `call` of the last step or all."""

    def __init__(self, session: Session, call: str | None = None) -> None:
        self.session, self.call = session, call
        self.seen: dict[
            tuple[str, str], tuple[Check, Reply | Death]
        ] = {}  # the last of each call and mode
        self._runners: dict[str, Runner] = {}

    def runner(self, op: str) -> Runner:
        if op not in self._runners:
            runner = self._runners[op] = Runner(self.session, op)
            runner.observe, runner.giving_up.never = self._observe, True
        return self._runners[op]

    def _observe(self, check: Check, answer: Reply | Death) -> None:
        self.seen[check.binding.name, check.mode] = check, answer

    def run(self, program: Program) -> list[Record]:
        """A record for each call and mode, of the steps up to the first that did not pass."""
        runner = self.runner((last := program.steps[-1]).op)
        if len(program.steps) == 1 and not self.call:
            return list(runner.run([last]))
        if len(program.steps) == 1:
            return [runner.once(runner.data_of(last), one) for one in self._call_modes(last)]
        return [
            self._run(program, call_mode, self.session.plan.seed)
            for call_mode in self._call_modes(last)
        ]

    def regression(self, regression: Regression) -> Iterator[Record]:
        program = regression.program
        for call_mode in self._call_modes(program.steps[-1]):
            record = self._run(program, call_mode, regression.seed, regression.inputs)
            yield self._renamed(record, program, call_mode, regression.case_id)

    def witness(self, issue: KnownIssue) -> Iterator[Record]:
        runner, witness = self.runner(issue.op), issue.witness
        call_modes = [
            call_mode
            for call_mode in runner.call_modes.of(issue)
            if self.call in (None, call_mode.binding.name)
        ]
        if not witness.earlier:
            yield from (runner.once(runner.data_of(issue), call_mode) for call_mode in call_modes)
            return
        shapes = tuple(x.shape for x in witness.inputs)
        own = Case(issue.op, witness.variables, shapes, "witness", witness.attrs)
        program = Program((*witness.earlier.steps, own))
        inputs = [self.runner(step.op).op.draw(step, 0) for step in witness.earlier.steps]
        for call_mode in call_modes:
            record = self._run(program, call_mode, 0, [*inputs, witness.inputs])
            found = Finding(record.status, record.message, issues=record.issues)
            if (verdict := of_witness(issue, found)) is not found:
                record = replace(record, **vars(verdict))
            yield self._renamed(record, program, call_mode, issue.case_id)

    def _renamed(self, record: Record, program: Program, call_mode: CallMode, name: str) -> Record:
        """The record as one of the last step's call, at whichever step the program stopped."""
        last = program.steps[-1]
        own = self.runner(last.op).recorder.record(
            call_mode, name, last.grad, Finding(record.status)
        )
        place = "" if record.case == program.id else f"at {record.case}: "
        names = {key: getattr(own, key) for key in ("op", "family", "call", "case", "check")}
        return replace(record, message=place + record.message, **names)

    def _call_modes(self, last: Case) -> list[CallMode]:
        call_modes = self.runner(last.op).call_modes.of(last)
        return [
            call_mode for call_mode in call_modes if self.call in (None, call_mode.binding.name)
        ]

    def _run(
        self,
        program: Program,
        call_mode: CallMode,
        seed: int,
        given: Sequence[Sequence[Array]] = (),
    ) -> Record:
        before: list[Check] = []
        result: Array | None = None
        whole = self.session.target.library.language == "python"
        for number, step in enumerate(program.steps, 1):
            runner, final = self.runner(step.op), number == len(program.steps)
            bindings = (one for one, _ in runner.call_modes if follows(one, step, call_mode))
            binding = call_mode.binding if final else next(bindings, None)
            inputs = _inputs(runner, step, seed, result, given[number - 1] if given else None)
            if binding is None or inputs is None:
                why = "cannot take the result before it" if binding else "has no call of this kind"
                finding = Finding("skipped", f"step {number}, {step.op}, {why}")
                return self.runner(program.steps[-1].op).recorder.record(
                    call_mode, program.id, None, finding
                )
            data = CaseData.of(runner.op, step, inputs, seed)
            data.id = Program(program.steps[:number]).id
            record = runner.once(data, CallMode(binding, call_mode.mode))
            if record.status != "passed" or not program.steps[1:]:
                return record
            check, reply = self.seen[binding.name, call_mode.mode]
            assert isinstance(reply, Reply)
            entry = binding.entry
            whole = whole and not (
                entry.in_place or entry.storage or entry.input_dtypes or entry.domain
            )
            # Each part of the program too, so that the blame goes to the first step that is wrong.
            together = (
                runner.once(data, CallMode(binding, call_mode.mode), before)
                if whole and before
                else None
            )
            if together and together.status not in ("passed", "skipped"):
                together.message = AS_A_WHOLE + together.message
                return together
            result, before = reply.outputs[0], [*before, check]
            whole = whole and _is_exact(check, result)
        return record


def _inputs(
    runner: Runner, step: Case, seed: int, result: Array | None, given: Sequence[Array] | None
) -> Sequence[Array] | None:
    if result is None:
        return runner.op.draw(step, seed) if given is None else given
    if given is None:
        return injection.fed(runner.op, step, seed, result)
    fits = given and (given[0].dtype, given[0].shape) == (result.dtype, result.shape)
    return [result, *given[1:]] if fits else None


def _is_exact(check: Check, result: Array) -> bool:
    expected = next(check.pieces())[0].expected[0]
    got, want = result.reshape(-1), expected.value.reshape(-1)
    if not check.has_one_answer or got.size != want.size:
        return False
    same = dtypes.same_numbers(got, want) | (np.isnan(got) & np.isnan(want))
    return bool(same.all()) and not (expected.finer and expected.finer.value.any())
