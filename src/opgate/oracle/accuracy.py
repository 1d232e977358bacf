"""The accuracy classes: each runs a reference and says how close an answer must be."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from opgate import dtypes
from opgate.dtypes import FLOATS, FORMATS, Array
from opgate.oracle.error_bounds import Arithmetic, Bounded, rounded_to
from opgate.oracle.error_bounds.arithmetic import reach
from opgate.oracle.error_bounds.bounded import OVERFLOWED, lift
from opgate.oracle.error_bounds.noise import Noise
from opgate.oracle.extended import Extended
from opgate.oracle.precision import Precision
from opgate.oracle.problem import Allowance, Expected, Finer, Problem, exactly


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
            return [declared(one, problem.precision, problem.inputs[:2]) for one in expected]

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
        return readings + _converted_first(problem)


def _converted_first(problem: Problem) -> list[list[Array]]:
    """Operands of mixed dtypes may be converted to the result's before the operator sees them."""
    target = problem.outputs[0]
    if target not in FLOATS or set(problem.types) == {target}:
        return []
    inputs = [
        dtypes.convert(x, target) if numeric and (name not in FLOATS) else x
        for x, name, numeric in zip(problem.inputs, problem.types, problem.numeric, strict=True)
    ]
    pairs = zip(inputs, problem.inputs, strict=True)
    same = all(new is old or dtypes.same_numbers(new, old).all() for new, old in pairs)
    return [] if same else [inputs]


def declared(expected: Expected, precision: Precision, factors: Sequence[Array] = ()) -> Expected:
    """Admit what a binding has declared. `factors` are the tensors whose products are summed."""
    if expected.dtype not in FLOATS or precision == _UNDECLARED:
        return expected
    format_, value = FORMATS[expected.dtype], expected.value.astype(np.float64)
    bound, allowances = expected.bound, list(expected.allowances)
    further = precision.absolute
    if precision.normwise:
        steps = filter(None, [precision.working_format(expected.dtype), precision.inputs])
        largest = max(_largest(value), math.prod(map(_largest, factors)) * bool(factors))
        further += precision.normwise * max(FORMATS[one].epsilon for one in steps) * largest
    if further:
        bound = np.asarray((np.zeros(value.shape) if bound is None else bound) + further)
    noise = expected.noise and expected.noise + Noise.systematic(further / 2)
    slack = 0 if bound is None else bound
    if precision.flush_to_zero:
        allowances.append(Allowance(abs(value) - slack < format_.smallest_normal, 0))
    if precision.finite_only:
        allowances.append(Allowance(~(abs(value) + slack <= format_.largest)))
    return replace(
        expected,
        bound=bound,
        noise=noise,
        signed_zeros=expected.signed_zeros and precision.signed_zeros,
        allowances=tuple(allowances),
        alternatives=tuple(declared(one, precision, factors) for one in expected.alternatives),
    )


_UNDECLARED = Precision()


def _largest(x: Array) -> float:
    size = np.abs(x.astype(np.float64))
    return float(np.max(size, where=np.isfinite(size), initial=0))


@dataclass(frozen=True)
class Exact(Accuracy):
    """Comparisons, selections and integer arithmetic. +0 and -0 count as equal."""

    def evaluate(self, problem: Problem) -> list[Expected]:
        values = problem.reference(*problem.widened())
        return [exactly(*pair) for pair in zip(values, problem.outputs, strict=True)]

    def __str__(self) -> str:
        return "exact"


@dataclass(frozen=True)
class Identical(Accuracy):
    """Data movement and sign changes: nothing is computed, so a zero keeps its sign."""

    def evaluate(self, problem: Problem) -> list[Expected]:
        values = problem.reference(*problem.inputs)
        return [exactly(*pair, True) for pair in zip(values, problem.outputs, strict=True)]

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
        return [replace(first, allowances=(partial(_tied, x, axis, first.value),))]


def _tied(x: Array, axis: int, first: Array, got: Array) -> Array:
    def value_at(index: Array) -> Array:
        index = np.clip(index.astype(np.int64), 0, x.shape[axis] - 1)
        lined_up = index if index.ndim == x.ndim else np.expand_dims(index, axis)
        return np.take_along_axis(x, lined_up, axis).reshape(index.shape)

    found, best = value_at(got), value_at(first)
    an_index = (got >= 0) & (got < x.shape[axis]) & (got == np.floor(got))
    return np.asarray(an_index & ((found == best) | (np.isnan(found) & np.isnan(best))))


@dataclass(frozen=True)
class Ulps(Accuracy):
    """One elementwise step, within `limit` units in the last place of the working format."""

    limit: float
    reference: float = 0  # a reference that has no extended precision: its own float64 ULPs

    def evaluate(self, problem: Problem) -> list[Expected]:
        working = FORMATS[problem.working]
        limit = self.limit if problem.precision.ulps is None else problem.precision.ulps

        def expected(value: Any, dtype: str) -> Expected:
            if dtype not in FLOATS:
                return exactly(value.whole() if isinstance(value, Extended) else value, dtype)
            if isinstance(value, Extended) and dtype == "float64":
                return within_ulps(value, limit + self.reference + _OF_EXTENDED)
            value = value.nearest() if isinstance(value, Extended) else np.asarray(value, float)
            size = np.minimum(np.abs(value), working.largest)
            bound = limit * working.ulp(value)
            if self.reference:
                bound = bound + self.reference * _FLOAT64.ulp(value)
            if not (self.reference and dtype == "float64"):
                bound = bound + 4 * _FLOAT64.epsilon * size  # for the reference's own steps
            if FORMATS[dtype].digits < working.digits:
                bound = bound + FORMATS[dtype].ulp(np.asarray(size + bound)) / 2
            return Expected(dtype, value, np.asarray(bound))

        return [expected(*pair) for pair in zip(_values(problem), problem.outputs, strict=True)]

    def __str__(self) -> str:
        return f"{self.limit:g} ULP"


_FLOAT64 = FORMATS["float64"]
_OF_EXTENDED = 2.0**-9  # float64 ULPs, for a reference's own error


def _values(problem: Problem) -> tuple[Any, ...]:
    """float64 cannot judge float64 to the ULP, so those references get extended numbers."""
    if problem.working == "float64":
        # A reference may do anything with its arrays. A real mistake is met again below.
        with suppress(AttributeError, TypeError):
            return problem.reference(*problem.widened(Extended.of))
    return problem.reference(*problem.widened())


def within_ulps(exact: Extended, limit: float) -> Expected:
    value, ulp, rest = exact.in_float64()
    bound = np.asarray(limit * ulp)
    lost = limit - bound / ulp
    finer = Finer(ulp, rest.astype(np.float32), lost if lost.any() else 0.0)
    return Expected("float64", value, bound, finer=finer)


@dataclass(frozen=True)
class Carried(Accuracy):
    """Sums and composites: the error is carried through the reference's own steps."""

    def evaluate(self, problem: Problem) -> list[Expected]:
        def expected(result: Any, dtype: str) -> Expected:
            if not isinstance(result, Bounded):
                return exactly(result, dtype)
            found = as_stored(result, dtype)
            return exactly(found.value, dtype) if found.bound is None else found

        results = problem.reference(*self.operands(problem, self.arithmetic(problem)))
        return [expected(*pair) for pair in zip(results, problem.outputs, strict=True)]

    def operands(self, problem: Problem, arithmetic: Arithmetic) -> list[Any]:
        found = [
            entering(x, problem.precision, arithmetic) if x.dtype == np.float64 else x
            for x in problem.widened()
        ]
        for place, error in problem.input_errors.items():
            (x,) = lift(found[place])
            found[place] = Bounded(x.value, x.errors + error, arithmetic)
        return found

    def arithmetic(self, problem: Problem) -> Arithmetic:
        precision, working = problem.precision, FORMATS[problem.working]
        accumulator = FORMATS[precision.accumulator or problem.working]
        outputs = [FORMATS[name] for name in problem.outputs if name in FLOATS]
        narrowest = min([working, accumulator, *outputs], key=lambda format_: format_.digits)
        exact = problem.exact_data and precision.exact_data
        long = max((x.size for x in problem.inputs), default=0) > _SHORT
        return Arithmetic(
            working=working,
            inner=working,
            accumulator=accumulator,
            scattered=accumulator,
            tensors=next(iter(problem.floats), "float64"),
            pairwise=precision.pairwise,
            ulps=precision.ulps,
            exact_below=2.0**narrowest.digits if exact else 0.0,
            floor=working.smallest_normal if precision.flush_to_zero else working.smallest,
            with_noise=working.narrow
            or accumulator.narrow
            or (long and min(working.digits, accumulator.digits) <= FORMATS["float32"].digits),
        )

    def __str__(self) -> str:
        return "carried through the steps"


# With no more elements than this in any input, the worst case of float32 is tight enough.
_SHORT = 128


def entering(x: Array, precision: Precision, arithmetic: Arithmetic) -> Bounded:
    """A tensor as the library takes it in."""
    entry = FORMATS.get(precision.inputs or "")
    if not entry or np.array_equal(entry.nearest(x), x, equal_nan=True):
        return Bounded(x, 0.0, arithmetic)
    # A whole ULP, since hardware may truncate on entry instead of rounding.
    return Bounded(x, entry.ulp(x) * np.isfinite(x), arithmetic)


def as_stored(result: Bounded, dtype: str) -> Expected:
    """A result once it is rounded to its dtype, within the worst case and within its noise."""
    if FORMATS[dtype].digits < FORMATS["float32"].digits < result.arithmetic.working.digits:
        # A 16-bit result is owed the float32 error plus one rounding, from float64 operands too.
        result = rounded_to(result, "float32")
    stored = rounded_to(result, dtype)
    if stored.errorless:
        return Expected(dtype, stored.value)
    if not result.arithmetic.with_noise:
        return Expected(dtype, stored.value, stored.errors)
    bound = reach(result)
    if result.stored != FORMATS[dtype]:
        bound = bound + FORMATS[dtype].ulp(np.asarray(np.abs(stored.value) + bound)) / 2
    bound = np.broadcast_to(np.fmin(bound, stored.error), stored.shape)
    noise = None if stored.noise.is_systematic else stored.noise
    found = Expected(dtype, stored.value, bound, noise=noise)
    if result.arithmetic.overflows or result.arithmetic.accumulator == FORMATS["float16"]:
        # Where a step on the way overflows float16, no answer is wrong.
        return replace(found, allowances=(Allowance(bound > OVERFLOWED**0.5),))
    return found


class Property(NamedTuple):
    """Something that must hold of an answer, as numbers to compare."""

    name: str
    found: Any
    want: Any
    bound: Any = None  # None: exact


@dataclass(frozen=True)
class ByProperties(Accuracy):
    """For answers that are not unique: factorisations, orderings with ties, and samples.

    The reference gives one right answer, of which only the shapes count. `properties` gets the
    library's outputs, widened like the inputs.
    """

    properties: Callable[[Problem, Sequence[Array]], Iterable[Property]]
    about: str
    check: str = "forward"
    picks: bool = False  # each value must be one of the inputs', so any error in it shows

    def evaluate(self, problem: Problem) -> list[Expected]:
        return exact.evaluate(problem)

    def __str__(self) -> str:
        return self.about


exact = Exact()
identical = Identical()
position = Position()
carried = Carried()


ulp = Ulps
