"""The accuracy classes: each runs a reference and says how close an answer must be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.catalog.bounded import Arithmetic, Bounded
from opgate.catalog.precision import Precision
from opgate.catalog.steps import rounded_to
from opgate.dtypes import FLOATS, FORMATS, Array


@dataclass(frozen=True)
class Expected:
    """What one output should hold."""

    dtype: str
    value: Array  # unrounded, where there is a bound
    bound: Array | None = None  # None: exact
    signed_zeros: bool = False
    # Each says which elements of an answer are right even though they differ from `value`.
    allowances: tuple[Callable[[Array], Array], ...] = ()
    alternatives: tuple["Expected", ...] = ()


@dataclass(frozen=True)
class Problem:
    """One evaluation of a reference."""

    reference: Callable[..., tuple[Any, ...]]  # takes the inputs; the attributes are bound
    inputs: Sequence[Array]
    attrs: dict[str, Any]
    outputs: Sequence[str]  # their dtypes
    precision: Precision = field(default_factory=Precision)
    exact_data: bool = False

    @property
    def working(self) -> str:
        """The format of intermediate results: that of the widest float involved."""
        names = [*map(dtypes.name_of, self.inputs), *self.outputs]
        return self.precision.working_format("float64" if "float64" in names else "float32")

    def widened(self, wide: type[np.floating[Any]] = np.float64) -> list[Array]:
        return [
            x if x.dtype == bool else x.astype(wide if dtypes.name_of(x) in FLOATS else np.int64)
            for x in self.inputs
        ]


class Accuracy:
    """An accuracy class. Outputs that are not floats are exact under every class."""

    def evaluate(self, problem: Problem) -> list[Expected]:
        raise NotImplementedError

    def expect(self, problem: Problem) -> list[Expected]:
        """Evaluate, and then admit whatever the binding has declared about its precision."""
        with np.errstate(all="ignore"):
            expected = self.evaluate(problem)
            for inputs in self._other_readings(problem):
                others = self.evaluate(replace(problem, inputs=inputs))
                expected = [
                    replace(one, alternatives=(*one.alternatives, other))
                    for one, other in zip(expected, others, strict=True)
                ]
            return [_declared(one, problem.precision) for one in expected]

    def _other_readings(self, problem: Problem) -> list[list[Array]]:
        """The inputs as a library sees them that flushes subnormals or rounds on entry."""
        precision, readings = problem.precision, []

        def each_float(change: Callable[[Array, str], Array]) -> list[Array]:
            return [
                dtypes.convert(change(x.astype(np.float64), name), name) if name in FLOATS else x
                for x, name in ((x, dtypes.name_of(x)) for x in problem.inputs)
            ]

        if precision.flush_to_zero:
            readings.append(
                each_float(
                    lambda x, name: np.where(abs(x) < FORMATS[name].smallest_normal, x * 0, x)
                )
            )
        if precision.inputs:
            nearest = FORMATS[precision.inputs].nearest
            readings.append(each_float(lambda x, name: nearest(x)))
        return readings


def _declared(expected: Expected, precision: Precision) -> Expected:
    if expected.dtype not in FLOATS or precision == _UNDECLARED:
        return expected
    format_, value = FORMATS[expected.dtype], expected.value.astype(np.longdouble)
    bound, allowances = expected.bound, list(expected.allowances)
    if precision.absolute:
        bound = np.asarray((np.zeros(value.shape) if bound is None else bound) + precision.absolute)
    slack = 0 if bound is None else bound
    if precision.flush_to_zero:
        allowances.append(lambda got: (got == 0) & (abs(value) - slack < format_.smallest_normal))
    if precision.finite_only:
        allowances.append(lambda got: ~(abs(value) + slack <= format_.largest))
    return replace(
        expected,
        bound=bound,
        signed_zeros=expected.signed_zeros and precision.signed_zeros,
        allowances=tuple(allowances),
        alternatives=tuple(_declared(other, precision) for other in expected.alternatives),
    )


_UNDECLARED = Precision()


def _exactly(value: Any, dtype: str, signed_zeros: bool = False) -> Expected:
    return Expected(dtype, dtypes.convert(value, dtype), signed_zeros=signed_zeros)


@dataclass(frozen=True)
class Exact(Accuracy):
    """Comparisons, selections and integer arithmetic. +0 and -0 count as equal."""

    def evaluate(self, problem: Problem) -> list[Expected]:
        values = problem.reference(*problem.widened())
        return [_exactly(*pair) for pair in zip(values, problem.outputs, strict=True)]

    def __str__(self) -> str:
        return "exact"


@dataclass(frozen=True)
class Identical(Accuracy):
    """Data movement and sign changes: nothing is computed, so a zero keeps its sign."""

    def evaluate(self, problem: Problem) -> list[Expected]:
        values = problem.reference(*problem.inputs)
        return [_exactly(*pair, True) for pair in zip(values, problem.outputs, strict=True)]

    def __str__(self) -> str:
        return "exact, sign of zero included"


@dataclass(frozen=True)
class Position(Exact):
    """The index of an extreme: the first one, unless the binding declares `ties: any`."""

    def evaluate(self, problem: Problem) -> list[Expected]:
        (first,) = super().evaluate(problem)
        if problem.precision.ties == "first":
            return [first]
        (x,), axis = problem.widened(), problem.attrs["axis"]

        def value_at(index: Array) -> Array:
            index = np.clip(index.astype(np.int64), 0, x.shape[axis] - 1)
            lined_up = index if index.ndim == x.ndim else np.expand_dims(index, axis)
            return np.take_along_axis(x, lined_up, axis).reshape(index.shape)

        def tied(got: Array) -> Array:
            found, best = value_at(got), value_at(first.value)
            an_index = (got >= 0) & (got < x.shape[axis]) & (got == np.floor(got))
            return np.asarray(an_index & ((found == best) | (np.isnan(found) & np.isnan(best))))

        return [replace(first, allowances=(tied,))]


@dataclass(frozen=True)
class Ulps(Accuracy):
    """One elementwise step, within `limit` units in the last place of the working format."""

    limit: float

    def evaluate(self, problem: Problem) -> list[Expected]:
        # float64 cannot judge float64 to the ULP. Where long double is no wider than it, the
        # reference's own error, added below, is what keeps a right answer from failing.
        wide = np.longdouble if problem.working == "float64" else np.float64
        values = problem.reference(*problem.widened(wide))
        working = FORMATS[problem.working]
        limit = self.limit if problem.precision.ulps is None else problem.precision.ulps

        def expected(value: Array, dtype: str) -> Expected:
            if dtype not in FLOATS:
                return _exactly(value, dtype)
            value = np.asarray(value, dtype=wide)
            size = np.minimum(np.abs(value), working.largest)
            bound = limit * working.ulp(value) + 4 * np.finfo(wide).eps * size
            if FORMATS[dtype].digits < working.digits:
                bound = bound + FORMATS[dtype].ulp(np.asarray(size + bound)) / 2
            return Expected(dtype, value, np.asarray(bound))

        return [expected(*pair) for pair in zip(values, problem.outputs, strict=True)]

    def __str__(self) -> str:
        return f"{self.limit:g} ULP"


@dataclass(frozen=True)
class Carried(Accuracy):
    """Sums and composites: the error is carried through the reference's own steps."""

    pairwise: bool = False  # also accept pairwise summation in a narrow output dtype

    def evaluate(self, problem: Problem) -> list[Expected]:
        arithmetic = self._arithmetic(problem)
        entry = problem.precision.inputs

        def operand(x: Array) -> Any:
            if x.dtype != np.float64:
                return x
            # A whole ULP, since hardware may truncate on entry instead of rounding.
            changed = entry and not np.array_equal(FORMATS[entry].nearest(x), x, equal_nan=True)
            error = FORMATS[entry].ulp(x) * np.isfinite(x) if entry and changed else 0.0
            return Bounded(x, error, arithmetic)

        def expected(result: Any, dtype: str) -> Expected:
            if not isinstance(result, Bounded):
                return _exactly(result, dtype)
            result = rounded_to(result, dtype)
            if result.errorless:
                return _exactly(result.value, dtype)
            return Expected(dtype, result.value, result.errors)

        results = problem.reference(*map(operand, problem.widened()))
        return [expected(*pair) for pair in zip(results, problem.outputs, strict=True)]

    def _arithmetic(self, problem: Problem) -> Arithmetic:
        precision, working = problem.precision, FORMATS[problem.working]
        accumulator = FORMATS[precision.accumulator or problem.working]
        outputs = [FORMATS[name] for name in problem.outputs if name in FLOATS]
        narrowest = min([working, accumulator, *outputs], key=lambda format_: format_.digits)
        exact = problem.exact_data and precision.exact_data
        return Arithmetic(
            working=working,
            accumulator=accumulator,
            pairwise=narrowest if self.pairwise and narrowest.digits < accumulator.digits else None,
            ulps=precision.ulps,
            exact_below=2.0**narrowest.digits if exact else 0.0,
            floor=working.smallest_normal if precision.flush_to_zero else working.smallest,
        )

    def __str__(self) -> str:
        return "carried through the steps"


exact = Exact()
identical = Identical()
position = Position()
carried = Carried()
summed = Carried(pairwise=True)


def ulp(limit: float) -> Ulps:
    return Ulps(limit)
