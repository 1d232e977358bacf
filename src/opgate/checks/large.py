"""Running a case of the `large` tier. The worker makes its inputs, and its answer is streamed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from opgate import catalog, dtypes
from opgate.checks.case_data import Subject
from opgate.checks.check import Part, Trial
from opgate.checks.elements import element_scope
from opgate.checks.judge import Finding, judge
from opgate.checks.known import Explainer
from opgate.dtypes import Array
from opgate.library.model import KnownIssue
from opgate.oracle.expectation import Expectation
from opgate.oracle.problem import exactly
from opgate.spec.large import LargeCase
from opgate.spec.operator import Operator
from opgate.worker.protocol import Death, Fetch, Filling, Reply, Request
from opgate.worker.session import Session
from opgate.worker.wire import Tensor

BASE_MB = 1000  # for the judge, and for a worker before it holds any tensor
_FETCHED = 4 << 20  # bytes at a time


class _Lost(Exception):
    def __init__(self, answer: Reply | Death) -> None:
        self.answer = answer


def subject_of(stretch: LargeCase, seed: int) -> Subject:
    """The small case, under the large one's name."""
    op = catalog.operator(stretch.case.op)
    subject = Subject.of(op, stretch.small, _small_inputs(op, stretch, seed), seed)
    subject.id, subject.elements = stretch.case.id, max(count for count, _ in _tensors(stretch))
    return subject


def _small_inputs(op: Operator, stretch: LargeCase, seed: int) -> list[Array]:
    if "scattered" not in stretch.roles:
        return op.draw(stretch.small, seed)
    # Rising, so that the last row is the largest, and no row can stand in for a later one.
    types = op.input_dtypes(stretch.case.dtypes, len(stretch.roles))
    return [
        dtypes.convert(np.arange(stretch.rows) + (role != "places"), dtype).reshape(shape)
        for role, dtype, shape in zip(stretch.roles, types, stretch.small.shapes, strict=True)
    ]


def _tensors(stretch: LargeCase) -> list[tuple[int, int]]:
    """The elements and the bytes of each input, and of the output."""
    op, case = catalog.operator(stretch.case.op), stretch.small
    problem = op.problem(case.dtypes, _small_inputs(op, stretch, 0), case.attrs)
    shapes = [*stretch.case.shapes, stretch.stretched(Expectation(op, problem).shapes[0])]
    sizes = [dtypes.numpy_dtype(name).itemsize for name in (*problem.types, *problem.outputs)]
    return [(n := math.prod(shape), n * size) for shape, size in zip(shapes, sizes, strict=True)]


def memory_mb(stretch: LargeCase) -> int:
    """With room for a second copy of the largest tensor: a library's, or a Python worker's."""
    sizes = [size for _, size in _tensors(stretch)]
    return BASE_MB + (sum(sizes) + max(sizes) >> 20)


def refusal(stretch: LargeCase, trial: Trial) -> str | None:
    binding = trial.binding
    if binding.entry.storage or (binding.entry.domain and "scattered" in stretch.roles):
        return "a large case cannot be made of packed values, or without zeros"
    return None


def run(
    session: Session, stretch: LargeCase, trial: Trial, issues: Sequence[KnownIssue]
) -> tuple[Finding, float]:
    """The finding, and the seconds that the call took."""
    needed, available = memory_mb(stretch), session.plan.memory_mb
    if needed > available:
        reason = (
            f"needs {needed / 1024:.1f} GiB of memory, and the run has {available / 1024:.1f} "
            "(--resources mem_mb)"
        )
        return Finding("skipped", reason), 0.0
    request = _request(stretch, trial)
    try:
        reply = _asked(session, stretch, request)
        return _judged(session, stretch, trial, issues, reply), reply.seconds
    except _Lost as lost:
        return judge(trial, lost.answer, issues), 0.0
    finally:
        session.abandon()  # which is the one sure way to get a library's memory back


def _request(stretch: LargeCase, trial: Trial) -> Request:
    small = trial.request()
    inputs, fillings = list(small.inputs), list[Filling | None]([None] * len(small.inputs))
    for place, (role, x) in enumerate(zip(stretch.roles, trial.subject.inputs, strict=True)):
        row = x.nbytes // len(x)
        if role == "places":
            inputs[place] = np.array(stretch.places, x.dtype)[x]
        elif role != "plain":
            fillings[place] = Filling(stretch.case.shapes[place], row * stretch.length)
        if role == "scattered":
            patches = [(at * row, Tensor.of(x[n : n + 1])) for n, at in enumerate(stretch.places)]
            inputs[place] = np.zeros(1 << 16, x.dtype)
            fillings[place] = Filling(stretch.case.shapes[place], row * stretch.length, patches)
    return replace(
        small,
        attrs=list(trial.subject.op.attrs(stretch.case.attrs).values()),
        inputs=inputs,
        outputs=[replace(one, shape=stretch.stretched(one.shape)) for one in small.outputs],
        fillings=fillings,
    )


def _asked(session: Session, stretch: LargeCase, request: Request | Fetch) -> Reply:
    (answer,) = session.worker_for(stretch.case.op).call([request])
    if isinstance(answer, Death) or answer.status != "ok":
        raise _Lost(answer)
    return answer


def _judged(
    session: Session, stretch: LargeCase, trial: Trial, issues: Sequence[KnownIssue], reply: Reply
) -> Finding:
    """Each period that is not a copy of the first is judged as an answer to the small case."""
    shapes, wanted = [x.shape for x in reply.outputs], [stretch.stretched(trial.shapes[0])]
    if shapes != wanted:
        finding = Finding("failed", f"shapes are {shapes}, should be {wanted}", "shape")
        explainer = Explainer(trial, issues)
        if explainer.explains("shape", finding.message):
            finding.status, finding.issues = "known", list(explainer.used)
        return finding
    kept = Finding("passed")
    for row, answer in _answers(session, stretch, reply.outputs[0]):
        if stretch.finds_place and (found := answer.item()) not in stretch.places:
            return _misplaced(stretch, trial, issues, found)
        if stretch.finds_place:
            answer = np.full_like(answer, stretch.places.index(found))
        finding = judge(trial, replace(reply, outputs=[answer.reshape(trial.shapes[0])]), issues)
        if finding.worst and stretch.finds_place:
            finding = _misplaced(stretch, trial, issues, found)
        elif finding.worst and stretch.axis is not None:
            _move(finding, stretch.axis, row, stretch.rows)
        if finding.status in ("failed", "error"):
            return finding
        kept = max(kept, finding, key=lambda one: (one.status == "known", one.error_ratio or 0))
    return kept


def _misplaced(
    stretch: LargeCase, trial: Trial, issues: Sequence[KnownIssue], found: float
) -> Finding:
    finding = Finding("failed", f"got the index {found}, want {stretch.places[-1]}", "value")
    explainer, got = Explainer(trial, issues), np.array(found)
    part = Part(trial.names[0], exactly(stretch.places[-1], "int64"), got, [], trial.scope)
    scope = element_scope(trial, part, [got])
    if not explainer.unexplained("value", np.array(True), scope).any():
        finding.status, finding.issues = "known", list(explainer.used)
    return finding


def _move(finding: Finding, axis: int, row: int, rows: int) -> None:
    """Give the worst element its place in the large output."""
    assert finding.worst
    index, small = finding.worst.index, str(finding.worst.index)
    index[axis] += row
    told = finding.message.replace(small, str(index), 1)
    finding.message = f"in the {rows:,} rows from {row:,}, {told}"


def _answers(session: Session, stretch: LargeCase, output: Array) -> Iterator[tuple[int, Array]]:
    """The first period, and then that with each differing one in its place, by first row."""

    def fetched(start: int, count: int) -> Array:
        (data,) = _asked(session, stretch, Fetch(0, start, count)).outputs
        return data

    if stretch.axis is None:
        yield 0, fetched(0, output.nbytes).view(output.dtype)
        return
    lines = math.prod(output.shape[: stretch.axis])
    line = output.nbytes // lines
    period = line // stretch.length * stretch.rows
    first = np.stack([fetched(n * line, period) for n in range(lines)])
    yield 0, first.view(output.dtype)
    step = max(_FETCHED // period, 1) * period
    for n in range(lines):
        expected = np.tile(first[n], step // period)
        for start in range(period, line, step):
            data = fetched(n * line + start, min(step, line - start))
            if np.array_equal(data, expected[: data.size]):
                continue
            for at in range(0, data.size, period):
                answer, own = first.copy(), data[at : at + period]
                answer[n, : own.size] = own
                if not np.array_equal(answer[n], first[n]):
                    yield (start + at) // period * stretch.rows, answer.view(output.dtype)
