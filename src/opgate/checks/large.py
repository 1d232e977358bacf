"""The check of a `large` case. The worker makes its inputs, and its answer is streamed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from opgate.cases.large import memory_mb
from opgate.checks.check import Answer, Fetcher, Part, Unfit
from opgate.checks.elements import element_scope
from opgate.checks.forward import ForwardCheck
from opgate.checks.judge import judge
from opgate.checks.known import Explainer
from opgate.dtypes import Array
from opgate.library.model import KnownIssue
from opgate.oracle.precision import Precision
from opgate.oracle.problem import exactly
from opgate.results.finding import Finding
from opgate.spec.large import LargeCase
from opgate.worker.protocol import Death, Fetch, Filling, Reply, Request
from opgate.worker.wire import Tensor

_FETCHED = 4 << 20  # bytes at a time


class _Lost(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class LargeCheck(ForwardCheck):
    """Its data and its expectations are those of the small case."""

    holds_worker = True

    @property
    def large(self) -> LargeCase:
        assert self.data.large
        return self.data.large

    def refuse(self, precision: Precision) -> str | None:
        if refusal := super().refuse(precision):
            return refusal
        entry, available = self.binding.entry, self.context.memory_mb
        converted = entry.storage or entry.input_dtypes or self.binding.rounds(self.scope)
        if converted or (entry.domain and "scattered" in self.large.roles):
            return "a large case cannot be made of packed or converted values, or without zeros"
        if (needed := memory_mb(self.data.op, self.large)) > available:
            return Unfit(
                f"needs {needed / 1024:.1f} GiB of memory, and the run has {available / 1024:.1f} "
                "(--resources mem_mb)"
            )
        return None

    def answer_key(self, outputs: Sequence[Array]) -> None:
        """Its answer stays in the worker."""

    def request(self) -> Request:
        small, large = super().request(), self.large
        inputs, fillings = list(small.inputs), list[Filling | None]([None] * len(small.inputs))
        for place, (role, x) in enumerate(zip(large.roles, self.data.inputs, strict=True)):
            row, shape = x.nbytes // len(x), large.case.shapes[place]
            if role == "places":
                inputs[place] = np.array(large.places, x.dtype)[x]
            elif role == "repeated":
                fillings[place] = Filling(shape, row * large.length)
            elif role == "scattered":
                patches = [(at * row, Tensor.of(x[n : n + 1])) for n, at in enumerate(large.places)]
                inputs[place] = np.zeros(1 << 16, x.dtype)
                fillings[place] = Filling(shape, row * large.length, patches)
        outputs = [replace(one, shape=large.stretched(one.shape)) for one in small.outputs]
        return replace(
            small,
            attrs=list(self.data.op.attrs(large.case.attrs).values()),
            inputs=inputs,
            outputs=outputs,
            saved=self.saved(large.case.attrs, large.case.shapes, [x.shape for x in outputs]),
            fillings=fillings,
            alone=False,  # or its worker would be renewed before the answer is fetched
        )

    def judge(self, answer: Answer, issues: Sequence[KnownIssue], fetch: Fetcher) -> Finding:
        try:
            return self._judge_periods(_whole(answer), issues, fetch)
        except _Lost as lost:
            return judge(self, lost.answer, issues)

    def _judge_periods(self, reply: Reply, issues: Sequence[KnownIssue], fetch: Fetcher) -> Finding:
        """Each period that is not a copy of the first is judged as an answer to the small case."""
        large = self.large
        shapes, wanted = [x.shape for x in reply.outputs], [large.stretched(self.shapes[0])]
        if shapes != wanted:
            finding = Finding("failed", f"shapes are {shapes}, should be {wanted}", "shape")
            explainer = Explainer(self, issues)
            if explainer.explains("shape", finding.message):
                finding.status, finding.issues = "known", list(explainer.used)
            return finding
        worst = Finding("passed")
        for row, period in _periods(large, reply.outputs[0], fetch):
            if large.finds_place and (found := period.item()) not in large.places:
                return self._misplaced(found, issues)
            if large.finds_place:
                period = np.full_like(period, large.places.index(found))
            finding = judge(self, replace(reply, outputs=[period.reshape(self.shapes[0])]), issues)
            if finding.worst and large.finds_place:
                finding = self._misplaced(found, issues)
            elif finding.worst and large.axis is not None:
                _move(finding, large.axis, row, large.rows)
            if finding.status in ("failed", "error"):
                return finding
            worst = max(
                worst, finding, key=lambda one: (one.status == "known", one.error_ratio or 0)
            )
        return worst

    def _misplaced(self, found: float, issues: Sequence[KnownIssue]) -> Finding:
        want, got, explainer = self.large.places[-1], np.array(found), Explainer(self, issues)
        finding = Finding("failed", f"got the index {found}, want {want}", "value")
        part = Part(self.names[0], exactly(want, "int64"), got, [], self.scope)
        scope = element_scope(self, part, [got])
        if not explainer.unexplained("value", np.array(True), scope).any():
            finding.status, finding.issues = "known", list(explainer.used)
        return finding


def _whole(answer: Answer) -> Reply:
    if isinstance(answer, Death) or answer.status != "ok":
        raise _Lost(answer)
    return answer


def _move(finding: Finding, axis: int, row: int, rows: int) -> None:
    """Give the worst element its place in the large output."""
    assert finding.worst
    index, small = finding.worst.index, str(finding.worst.index)
    index[axis] += row
    told = finding.message.replace(small, str(index), 1)
    finding.message = f"in the {rows:,} rows from {row:,}, {told}"


def _periods(large: LargeCase, output: Array, fetch: Fetcher) -> Iterator[tuple[int, Array]]:
    """The first period, and then that with each differing one in its place, by first row."""

    def fetched(start: int, count: int) -> Array:
        (data,) = _whole(fetch(Fetch(0, start, count))).outputs
        return data

    if large.axis is None:
        yield 0, fetched(0, output.nbytes).view(output.dtype)
        return
    lines = math.prod(output.shape[: large.axis])
    line = output.nbytes // lines
    period = line // large.length * large.rows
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
                    yield (start + at) // period * large.rows, answer.view(output.dtype)
