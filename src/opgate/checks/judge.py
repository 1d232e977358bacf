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
from opgate.checks.tally import Tally
from opgate.dtypes import Array
from opgate.library.model import KnownIssue
from opgate.oracle.cache import Passed
from opgate.results.finding import Finding
from opgate.worker.protocol import Death, Reply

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
    # A property's indices, and those of a large case's period, are no places in the output.
    located = check.has_one_answer and not check.holds_worker
    new, every, ratio = Tally(named, located), Tally(named, False), 0.0

    def judged(part: Part) -> float:
        mismatch = compare(part.expected, part.got, check.poisoned)
        new.count(part)
        every.count(part)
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
        new.turn_to(part)
        new.add("value", left, excess, part, fault)
    passed = Finding("passed", error_ratio=recorded(ratio))
    passed.resolution = resolution.of_case(resolutions)
    return new.finding(), every.finding() or passed
