"""The interface of every kind of check: a case put to one binding, and how to judge the answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from opgate.checks.case_data import CaseData
from opgate.data import forms
from opgate.dtypes import Array, Shape
from opgate.library import conditions, steps
from opgate.library.conditions import Scope
from opgate.library.model import Binding, KnownIssue
from opgate.oracle.expectation import Piece
from opgate.oracle.gradient import Backward
from opgate.oracle.precision import Precision
from opgate.oracle.problem import Expected
from opgate.results.finding import Finding
from opgate.spec.storage import Storage
from opgate.worker.protocol import Death, Fetch, Reply, Request

Answer = Reply | Death
Fetcher = Callable[[Fetch], Answer]


class Unfit(str):
    """A reason to skip a case that is no limit of the binding's: opgate could not make the case."""


class CallMode(NamedTuple):
    """A binding, in one of its modes."""

    binding: Binding
    mode: str

    @property
    def key(self) -> tuple[str, str]:
        return self.binding.name, self.mode


class Context(NamedTuple):
    """What a check needs to know of its target."""

    scope: Scope  # what conditions can ask about the target
    storages: Mapping[str, Storage]
    memory_mb: int


class Part(NamedTuple):
    """Something to compare: an output, a piece of one, a gradient, or a property."""

    name: str
    expected: Expected
    got: Array
    start: Sequence[int]  # of the piece, in the whole
    scope: Scope


class Check(ABC):
    # Of the results that the reply should hold. `expect` sets them.
    names: list[str]
    dtypes: list[str]
    shapes: list[Shape]  # as the binding documents them
    catalog_shapes: list[Shape]

    backward: Backward | None = None  # what a backward pass is given, if there is one
    has_one_answer = True  # or else only properties of the answer are known
    holds_worker = False  # the answer stays in the worker, which is ended once it has been judged
    compares = True  # or else only how the call ends is judged
    invalidity = ""  # what is wrong with the call, if the library must refuse it
    earlier: "Check | None" = None  # a call that the worker makes first, in the same tensors

    def __init__(
        self, data: CaseData, call_mode: CallMode, context: Context, before: Sequence["Check"] = ()
    ) -> None:
        """`before` has the steps of a program, which the worker runs to make the first input."""
        self.data, self.call_mode, self.context, self.before = data, call_mode, context, before
        self.binding, self.mode = call_mode
        self.scope = scope_of(data, call_mode, context.scope, before)
        self.alone = False  # a crash is foreseen, so its worker is used for nothing else
        self.is_built = context.scope["toolchain"] is not None  # its worker is C++, not Python
        # A built worker always fills the outputs first. A Python library mostly makes its own.
        self.poisoned = self.is_built or data.form in forms.OUTPUTS
        precision = self.binding.precision(self.scope)
        self.refusal = self.refuse(precision)
        if not self.refusal:
            self.expect(precision)

    def with_data(self, data: CaseData) -> Self:
        return type(self)(data, self.call_mode, self.context)

    @abstractmethod
    def refuse(self, precision: Precision) -> str | None:
        """Why the case is skipped, if it is."""

    @abstractmethod
    def expect(self, precision: Precision) -> None:
        """Run the reference, and settle the names, dtypes and shapes of the results."""

    @abstractmethod
    def request(self) -> Request:
        """What to send to the worker."""

    @abstractmethod
    def judge(self, answer: Answer, issues: Sequence[KnownIssue], fetch: Fetcher) -> Finding:
        """`answer` has been `decoded`. `fetch` reads the outputs that the worker holds."""

    @abstractmethod
    def pieces(self) -> Iterator[tuple[Piece, Scope]]:
        """The expected values as this binding documents them, and each piece's own scope."""

    @abstractmethod
    def parts(self, outputs: Sequence[Array]) -> Iterator[Part]:
        """What there is to compare in an answer of the right dtypes and sizes."""

    @abstractmethod
    def resolutions(self, part: Part, outputs: Sequence[Array]) -> list[tuple[str, float | None]]:
        """The smallest relative errors that comparing this part would reject, by output."""

    def joint_faults(self, outputs: Sequence[Array]) -> Iterator[tuple[Part, Array, str]]:
        """Elements that are wrong only together: their part, their mask, and what is wrong."""
        return iter(())

    def answer_key(self, outputs: Sequence[Array]) -> bytes | None:
        """Of all that decides whether these values are right, if that can be told."""
        return None

    def decoded(self, reply: Reply) -> Reply:
        """The reply with its outputs as plain values."""
        return reply

    @property
    def is_opaque(self) -> bool:
        """Whether it takes the judge to tell a wrong answer, so that a reproducer cannot."""
        return not self.has_one_answer

    @property
    def stored_inputs(self) -> dict[str, Array]:
        """The inputs that the library is given in another form than their values."""
        return {}

    @property
    def inputs(self) -> Sequence[Array]:
        """As the library is to see them. So are the `attrs`."""
        return self.data.inputs

    @property
    def attrs(self) -> dict[str, Any]:
        found = self.data.op.attrs(self.data.attrs)
        if spellings := self.binding.entry.steps:
            found[steps.SOURCE] = steps.function(found[steps.SOURCE], spellings)
        return found

    @property
    def input_names(self) -> list[str]:
        """Of the request's inputs, absent ones included."""
        names: list[str] = []
        for step, one in enumerate((*self.before, self), 1):
            op = one.data.op
            given = op.input_names(max(len(one.data.inputs), len(op.tensors)))[step > 1 :]
            names += [f"{name} of step {step}" for name in given] if self.before else given
        return names

    @property
    def tensor_names(self) -> list[str]:
        """Of all that a worker watches over, in the order in which it numbers them."""
        return [*self.input_names, *self.names, *self.binding.entry.saved]

    @property
    def in_place(self) -> dict[str, int]:
        """By output, the input whose memory it takes."""
        if self.data.form in forms.IN_PLACE:
            return {self.data.op.outputs[0]: forms.IN_PLACE[self.data.form]}
        names = [tensor.name for tensor in self.data.op.tensors]
        return {
            output: names.index(source) for output, source in self.binding.entry.in_place.items()
        }

    def whole(self, place: int) -> tuple[Array, Array | None]:
        """One result's expected values and their bounds, with its pieces joined."""
        found = [(piece.expected[place], piece.axes[place]) for piece, _ in self.pieces()]

        def joined(parts: list[Array]) -> Array:
            return parts[0] if found[0][1] is None else np.concatenate(parts, found[0][1])

        bounds = [
            np.broadcast_to(0.0 if one.bound is None else one.bound, one.value.shape)
            for one, _ in found
        ]
        exact = all(one.bound is None for one, _ in found)
        return joined([one.value for one, _ in found]), None if exact else joined(bounds)


def scope_of(
    data: CaseData, call_mode: CallMode, target: Scope, before: Sequence[Check] = ()
) -> Scope:
    """What conditions can ask about the case."""
    return {
        **target,
        **conditions.type_scope(data.op, data.variables),
        **{"call": call_mode.binding.name, "mode": call_mode.mode, "check": data.check},
        "grad": data.grad.split("+") if data.grad else [],
        "earlier": [one.binding.name for one in before],
        "view": data.view,
        "form": data.form,
        "elements": data.elements or max((x.size for x in data.inputs), default=0),
        **conditions.input_scope(data.op, data.inputs, data.attrs),
    }
