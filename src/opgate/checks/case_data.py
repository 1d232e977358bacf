"""A case with its data, and the references that its bindings share."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from opgate.cases import large as large_cases
from opgate.checks.rounding import Rounding, Roundings
from opgate.data import views
from opgate.data.draw import generator
from opgate.dtypes import FLOATS, Array, Shape, convert
from opgate.library.model import KnownIssue
from opgate.oracle import pieces, tails
from opgate.oracle.cache import ReferenceCache, key_of
from opgate.oracle.expectation import Expectation, Piece
from opgate.oracle.gradient import Backward, ForwardPass
from opgate.oracle.precision import Precision
from opgate.oracle.problem import Expected, Problem
from opgate.spec.case import Case
from opgate.spec.large import LargeCase
from opgate.spec.operator import Operator


class Gradients(NamedTuple):
    """What a backward pass is given, and should give."""

    given: Backward
    piece: Piece
    shapes: list[Shape]  # of the forward call's outputs
    key: bytes  # of all that it follows from


@dataclass
class CaseData:
    """A case with its data, or a known issue's witness. Its bindings share its references."""

    op: Operator
    id: str
    variables: tuple[str, ...]
    inputs: Sequence[Array]
    attrs: Mapping[str, Any]
    grad: str | None = None
    seed: int = 0
    exact_data: bool = False
    witness_of: KnownIssue | None = None
    key: str = ""  # what its random choices follow from, if not its id
    large: LargeCase | None = None  # the case of the `large` tier that it stands for
    elements: int = 0  # of that case's largest tensor
    view: str | None = None
    recipe: str = ""
    form: str | None = None
    case: Case | None = None
    cache: ReferenceCache = field(default_factory=ReferenceCache)  # of its operator and seed
    reading: str = ""  # its accuracy, if a binding has replaced the operator's
    _forward: dict[Any, Expectation] = field(default_factory=dict)
    _backward: dict[Any, Gradients] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        op: Operator,
        case: Case,
        inputs: Sequence[Array],
        seed: int,
        cache: ReferenceCache | None = None,
    ) -> "CaseData":
        given = case.dtypes, inputs, case.attrs, case.grad
        return cls(
            op,
            case.id,
            *given,
            seed,
            case.data == "exact",
            key=case.key,
            view=case.view,
            recipe=case.data,
            form=case.form,
            case=case,
            cache=cache or ReferenceCache(),
        )

    @classmethod
    def drawn(
        cls, op: Operator, case: Case, seed: int, cache: ReferenceCache | None = None
    ) -> "CaseData":
        """For a case of the `large` tier, its small case under the large one's name."""
        if not (large := op.large.get(case.id)):
            cache = cache or ReferenceCache()
            return cls.of(op, case, _inputs(op, case, seed, cache), seed, cache)
        data = cls.of(op, large.small, large_cases.small_inputs(op, large, seed), seed)
        return replace(data, id=case.id, large=large, elements=large_cases.elements(op, large))

    @classmethod
    def of_witness(cls, op: Operator, issue: KnownIssue) -> "CaseData":
        witness = issue.witness
        given = witness.variables, witness.inputs, witness.attrs, witness.grad
        made = cls(op, issue.case_id, *given, exact_data=witness.exact, witness_of=issue)
        recipe = tails.RECIPE if issue.entry.witness.tails else ""
        return replace(made, view=witness.view, form=witness.form, recipe=recipe)

    def earlier(self) -> "CaseData":
        """The same call on other values: those of the next seed, or a witness's own in reverse."""
        if self.case:
            inputs = _inputs(self.op, self.case, self.seed + 1, self.cache)
        else:
            inputs = [np.flip(x).copy() for x in self.inputs]
        changes: dict[str, Any] = {"_forward": {}, "_backward": {}, "form": None}
        return replace(self, inputs=inputs, seed=self.seed + 1, **changes)

    @property
    def check(self) -> str:
        return self.op.check_of(self.grad, self.form)

    @property
    def in_tails(self) -> tails.Tails | None:
        """The operator's, if this case is held to them."""
        return self.op.tails if self.recipe == tails.RECIPE else None

    def with_inputs(self, inputs: Sequence[Array], op: Operator | None = None) -> "CaseData":
        """The same case on other values, which are no longer sure to sum exactly."""
        if not op and all(new is old for new, old in zip(inputs, self.inputs, strict=True)):
            return self
        changes: dict[str, Any] = {"_forward": {}, "_backward": {}, "exact_data": False}
        if op and op.accuracy is not self.op.accuracy:
            changes["reading"] = repr(op.accuracy)
        return replace(self, op=op or self.op, inputs=inputs, **changes)

    def with_dtypes(self, own: Mapping[str, str]) -> "CaseData":
        """The same case, with the named inputs in dtypes of their own."""
        op = self.op.with_input_dtypes(self.variables, own)
        with np.errstate(over="ignore"):
            types = op.input_dtypes(self.variables, len(self.inputs))
            inputs = list(map(convert, self.inputs, types))
        exact = self.exact_data and all(map(np.array_equal, inputs, self.inputs))
        return replace(self.with_inputs(inputs, op), exact_data=exact)

    def forward(
        self, precision: Precision, outputs: Sequence[str], roundings: Roundings | None = None
    ) -> Expectation:
        key = precision, *outputs, *((place, repr(one)) for place, one in (roundings or {}).items())
        if key not in self._forward:
            given = self.variables, self.inputs, self.attrs, outputs, precision, self.exact_data
            accuracy, split = self.op.accuracy, self.op.split
            if self.in_tails:
                accuracy = tails.InTails(self.in_tails, accuracy)
            if roundings:
                accuracy = rounding = Rounding(accuracy, roundings)
                split = rounding.splitter(split)
            # A storage type is a library's own code, which the cache knows nothing of.
            by_storage = any(not isinstance(one, str) for one in (roundings or {}).values())
            own = self.variables, self.op.types, self.attrs, self.exact_data, self.reading
            self._forward[key] = Expectation(
                self.op.problem(*given),
                accuracy,
                split,
                None if by_storage else self.cache,
                f"{_described(precision)} {key[1:]} {own} {bool(self.in_tails)}",
                split is pieces.by_element and _is_shipped(self.op),
            )
        return self._forward[key]

    def backward(self, forward: Expectation) -> Gradients:
        if id(forward) not in self._backward:
            witness = self.witness_of and [self.witness_of.entry.witness.cotangent]
            own = self.grad, self.seed, self.key, self.recipe, self.form, witness
            key = key_of(forward.key, repr(own).encode())
            given, expected, shapes = forward.cache.kept(key, lambda: self._derived(forward))
            piece = Piece.whole(self.op.to_differentiate(forward.problem), expected)
            self._backward[id(forward)] = Gradients(given, piece, shapes, key)
        return self._backward[id(forward)]

    def _derived(self, forward: Expectation) -> tuple[Backward, list[Expected], list[Shape]]:
        op, problem = self.op, self.op.to_differentiate(forward.problem)
        requests = op.requests(self.variables, len(self.inputs), str(self.grad))
        traced = ForwardPass(problem, requests)
        shapes = forward.shapes if op.loss else traced.shapes
        outputs = [
            (dtype, shape) if dtype in FLOATS else None
            for dtype, shape in zip(problem.outputs, shapes, strict=True)
        ]
        rng = None if self.witness_of else generator(self.seed, f"{self.key} backward")
        given = Backward.draw(rng, requests, self.inputs, outputs, self.recipe)
        if self.witness_of and (value := self.witness_of.entry.witness.cotangent) is not None:
            filled = [x if x is None else np.full_like(x, value) for x in given.cotangents]
            given = replace(given, cotangents=filled)
        if self.form == "broadcast_cotangent":
            given = replace(given, cotangents=[_broadcast(x, rng) for x in given.cotangents])
        return given, self.gradients(problem, given, traced), shapes

    def gradients(self, problem: Problem, given: Backward, traced: ForwardPass) -> list[Expected]:
        overlap = self.op.overlap(problem) if self.op.overlap else 0
        usual = traced.gradients(given, bool(self.op.loss), overlap)
        if self.in_tails:
            return tails.gradients(self.in_tails, problem, given, usual)
        return usual


def _inputs(op: Operator, case: Case, seed: int, cache: ReferenceCache) -> list[Array]:
    key = key_of(f"inputs {seed} {op.types} {case.id}".encode())
    return cache.kept(key, lambda: op.draw(case, seed))


_described = functools.cache(repr)


def _is_shipped(op: Operator) -> bool:
    """Only of those do tests show that a case gets the same answer as a part of a longer one."""
    return op.reference.__module__.startswith("opgate.ops.")


def _broadcast(x: Array | None, rng: np.random.Generator | None) -> Array | None:
    """Along one axis or, as the gradient of a sum is, along all."""
    along_one = rng if rng and rng.random() < 0.75 else None
    return x if x is None else views.repeated(x, "broadcast", along_one)
