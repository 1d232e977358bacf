"""From a worker's answer to a finding: dtype, then shape, then NaN and infinity, then values."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from opgate import dtypes
from opgate.checks import resolution, whole_output
from opgate.checks.check import Check, Part
from opgate.checks.compare import compare, recorded
from opgate.checks.elements import element_scope
from opgate.checks.known import Explainer
from opgate.dtypes import FLOATS, FORMATS, Array
from opgate.library.model import KnownIssue
from opgate.oracle.cache import Passed
from opgate.results.finding import Finding
from opgate.results.record import Worst, WrongAnswer
from opgate.worker.protocol import Death, Reply

_GRAVEST_FIRST: tuple[WrongAnswer, ...] = ("unwritten", "nonfinite", "value")
_MESSAGE_KEPT = 2000


def judge(check: Check, answer: Reply | Death, issues: Sequence[KnownIssue]) -> Finding:
    explainer = Explainer(check, issues)
    if isinstance(answer, Death) and answer.killer:
        return of_death(answer)
    if isinstance(answer, Reply) and answer.status in ("unsupported", "absent"):
        text = answer.message[:_MESSAGE_KEPT] or "the library declined it"
        return Finding("skipped", text, "absent" if answer.status == "absent" else None)
    faults = list(_faults_of_the_call(check, answer))
    for fault in faults:
        assert fault.kind
        if not explainer.explains(fault.kind, f"{fault.message}\n{fault.stderr}", fault.signal):
            return fault
    known = faults[0] if faults else None
    key = None if known or isinstance(answer, Death) else check.answer_key(answer.outputs)
    if key and (passed := check.data.cache.recalled(key)):
        return Finding("passed", error_ratio=passed.error_ratio, resolution=passed.resolution)
    if isinstance(answer, Reply) and (outputs := comparable(check, answer)):
        new, old = _by_value(check, outputs, explainer)
        if new:
            return new
        if not known and old.status == "passed":
            if key:
                check.data.cache.accept(key, Passed(old.error_ratio, old.resolution))
            return old
        known = known or old
    assert known
    known.status, known.issues = "known", list(explainer.used)
    return known


def judge_the_call(check: Check, answer: Reply | Death, issues: Sequence[KnownIssue]) -> Finding:
    """For a check that compares nothing. An error is then a right answer, or the only right one."""
    if isinstance(answer, Death) or answer.status not in ("ok", "raises"):
        return judge(check, answer, issues)
    fault = next((one for one in _faults_of_the_call(check, answer) if one.kind == "overrun"), None)
    if check.invalidity and answer.status == "ok" and not fault:
        fault = Finding("failed", f"it answered, although {check.invalidity}", "accepted")
    if not fault:
        return Finding("passed")
    assert fault.kind
    if (explainer := Explainer(check, issues)).explains(fault.kind, fault.message):
        fault.status, fault.issues = "known", list(explainer.used)
    return fault


def of_death(death: Death) -> Finding:
    if death.killer:
        text = f"no verdict: {death.killer} ended the worker. The next run tries again"
        return Finding("error", text, "unrecorded", signal=death.signal)
    text = f"the worker {death.message}"
    return Finding("error", text, death.kind, signal=death.signal, stderr=death.stderr)


def _faults_of_the_call(check: Check, answer: Reply | Death) -> Iterator[Finding]:
    if isinstance(answer, Death):
        yield of_death(answer)
        return
    if answer.status == "unrepeatable":
        yield Finding("failed", "two calls on the same inputs gave different bits", "unrepeatable")
        return
    if answer.status != "ok":
        yield Finding(
            "error", answer.message.strip()[:_MESSAGE_KEPT] or "the call failed", "raises"
        )
        return
    named = dict(enumerate(["the scratch space", *check.tensor_names], -1))
    for place in answer.overrun:
        yield Finding("failed", f"memory beside {named.get(place)} was overwritten", "overrun")
    if len(answer.outputs) != len(check.names):
        text = f"{len(answer.outputs)} outputs, should be {len(check.names)}"
        text += f": the call must give just {', '.join(check.names)}"
        yield Finding("failed", text, "shape")
        return
    for name, got, dtype, shape in zip(
        check.names, answer.outputs, check.dtypes, check.shapes, strict=True
    ):
        of = f" of {name}" if len(check.names) > 1 else ""
        if (found := dtypes.name_of(got)) != dtype:
            yield Finding("failed", f"dtype{of} is {found}, should be {dtype}", "dtype")
        if got.shape != shape:
            yield Finding("failed", f"shape{of} is {got.shape}, should be {shape}", "shape")
    for place in set(answer.modified) - set(check.in_place.values()):
        yield Finding("failed", f"the input {named.get(place)} was modified", "input_modified")


def comparable(check: Check, reply: Reply) -> list[Array]:
    """The outputs in the catalog's shapes. A known wrong dtype or shape excuses no wrong value."""
    sizes = [math.prod(shape) for shape in check.catalog_shapes]
    if reply.status != "ok" or not check.compares or [got.size for got in reply.outputs] != sizes:
        return []
    outputs = zip(reply.outputs, check.dtypes, check.catalog_shapes, strict=True)
    return [dtypes.convert(got, dtype).reshape(shape) for got, dtype, shape in outputs]


def _by_value(
    check: Check, outputs: Sequence[Array], explainer: Explainer
) -> tuple[Finding | None, Finding]:
    """What is wrong that no known issue explains, and the finding if there were no such issues."""
    named = len(outputs) > 1 or check.data.check != "forward" or not check.has_one_answer
    new, every, ratio = _Tally(named), _Tally(named), 0.0

    def judged(part: Part) -> float:
        mismatch = compare(part.expected, part.got, check.poisoned)
        new.total = every.total = every.total + part.got.size
        for kind, wrong in mismatch.wrong.items():
            assert mismatch.excess is not None
            scope = element_scope(check, part, outputs)
            every.add(kind, wrong, mismatch.excess, part, mismatch.together)
            left = explainer.unexplained(kind, wrong, scope)
            together = mismatch.together and whole_output.fault(part.expected, part.got, left)
            if together or not mismatch.together:
                new.add(kind, left, mismatch.excess, part, together)
        return mismatch.ratio

    resolutions: list[tuple[str, float | None]] = []
    for part in check.parts(outputs):
        ratio = max(ratio, judged(part))
        resolutions += check.resolutions(part, outputs)
    for part, wrong, fault in [] if every.wrong else list(check.joint_faults(outputs)):
        excess = np.abs(part.got.astype(np.float64) - part.expected.value)
        left = explainer.unexplained("value", wrong, element_scope(check, part, outputs))
        every.add("value", wrong, excess, part, fault)
        new.add("value", left, excess, part, fault)
    passed = Finding("passed", error_ratio=recorded(ratio))
    passed.resolution = resolution.of_case(resolutions)
    return new.finding(), every.finding() or passed


class _Tally:
    """Counts wrong elements, and keeps the worst of the gravest kind."""

    def __init__(self, named: bool) -> None:
        self.named, self.total, self.wrong = named, 0, 0
        self.best: tuple[tuple[int, float], WrongAnswer, Worst, bool] | None = None
        self.together: str | None = None

    def add(
        self, kind: WrongAnswer, mask: Array, excess: Array, part: Part, together: str | None
    ) -> None:
        output, expected, got, start, _ = part
        if not mask.any():
            return
        self.wrong += int(mask.sum())
        scores = np.where(mask, np.where(np.isnan(excess), np.inf, excess), -1)
        index = np.unravel_index(np.argmax(scores), mask.shape)
        rank = -_GRAVEST_FIRST.index(kind), float(scores[index])
        if self.best is None or rank > self.best[0]:
            bound = (
                0 if expected.bound is None else np.broadcast_to(expected.bound, mask.shape)[index]
            )
            worst = Worst(
                output,
                [int(place) + offset for place, offset in zip(index, start, strict=True)],
                "nothing" if kind == "unwritten" else shown(got[index], expected.dtype),
                shown(expected.value[index], expected.dtype),
                f"{float(bound):.3g}" if kind == "value" else "0",
                wrong=0,
                total=0,
            )
            self.best, self.together = (rank, kind, worst, bool(bound)), together

    def finding(self) -> Finding | None:
        if not self.best:
            return None
        _, kind, worst, bounded = self.best
        worst.wrong, worst.total = self.wrong, self.total
        if self.together:
            of = f" of {worst.output}" if self.named else ""
            text = f"the values{of} are wrong as a whole: {self.together}"
            worst.together = True
            return Finding("failed", text, kind, worst=worst)
        limit = f" (bound {worst.bound})" if bounded else " (must be exact)"
        note = {"value": limit, "unwritten": " (the element was never written)"}.get(kind, "")
        place = f"{worst.output if self.named else ''}{worst.index}"
        text = f"{self.wrong:,} of {self.total:,} values wrong; worst at {place}: "
        return Finding(
            "failed", f"{text}got {worst.got}, want {worst.want}{note}", kind, worst=worst
        )


def shown(value: np.generic, dtype: str) -> str:
    """A number with enough digits to tell it from its neighbours in `dtype`."""
    if value.dtype == bool:
        return {0: "False", 1: "True"}.get(byte := int(value.view(np.uint8)), f"a bool of {byte}")
    if value.dtype.kind in "iu" or dtype not in FLOATS:
        return str(value)
    return f"{float(value):.{math.ceil(FORMATS[dtype].digits * math.log10(2)) + 1}g}"
