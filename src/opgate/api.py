"""All that is needed to describe an operator. The shipped ones use nothing else.

docs/own-operators.md is the manual. Everything here stays compatible from release to release.
"""

from opgate import dtypes
from opgate.data import probes
from opgate.data.draw import Draw, exact_total
from opgate.data.factors import factors, summed_over
from opgate.data.masks import coins, mask, spelled, truths
from opgate.data.recipes import ACCUMULATING, AT_KINKS, ELEMENTWISE, SELECTING, Domain, above, plant
from opgate.dtypes import (
    ALL,
    COMMON,
    COMPUTE_FLOATS,
    FLOATS,
    FORMATS,
    INDICES,
    INTEGERS,
    NARROW_FLOATS,
    NUMBERS,
    SCALARS,
    UNSIGNED,
    Array,
    Shape,
)
from opgate.oracle import sampling, special
from opgate.oracle.accuracy import (
    Accuracy,
    ByProperties,
    Carried,
    Property,
    carried,
    exact,
    identical,
    position,
    ulp,
)
from opgate.oracle.error_bounds import (
    Bounded,
    conditioned,
    logcumsumexp,
    never_exact,
    piecewise,
    plain,
    rearranged,
    recomputed,
    rounded_to,
    scatter_add,
)
from opgate.oracle.error_bounds.bounded import is_traced, lift
from opgate.oracle.error_bounds.linalg import (
    backward_error,
    eigen,
    pseudo_inverse,
    singular,
    transposed,
)
from opgate.oracle.extended import Extended
from opgate.oracle.pieces import Split, by_kept_axis
from opgate.oracle.problem import Allowance, Expected, Finer, Problem, exactly
from opgate.oracle.tails import Tails
from opgate.spec.calls import Axes, Call, broadcasting, call, reducing, single_axes
from opgate.spec.case import Case
from opgate.spec.family import BENCH_SHAPES, Family, Traits
from opgate.spec.graph import Graph, Step
from opgate.spec.large import SCATTERED_ROWS, past, repeated_rows, scattered_rows
from opgate.spec.operator import Operator, Tensor
from opgate.spec.signature import resolve
from opgate.spec.storage import Storage

operator = Family("custom")

__all__ = [
    "ACCUMULATING",
    "ALL",
    "AT_KINKS",
    "BENCH_SHAPES",
    "COMMON",
    "COMPUTE_FLOATS",
    "ELEMENTWISE",
    "FLOATS",
    "FORMATS",
    "INDICES",
    "INTEGERS",
    "NARROW_FLOATS",
    "NUMBERS",
    "SCALARS",
    "SCATTERED_ROWS",
    "SELECTING",
    "UNSIGNED",
    "Accuracy",
    "Allowance",
    "Array",
    "Axes",
    "Bounded",
    "ByProperties",
    "Call",
    "Carried",
    "Case",
    "Domain",
    "Draw",
    "Expected",
    "Extended",
    "Family",
    "Finer",
    "Graph",
    "Operator",
    "Problem",
    "Property",
    "Shape",
    "Split",
    "Step",
    "Storage",
    "Tails",
    "Tensor",
    "Traits",
    "above",
    "backward_error",
    "broadcasting",
    "by_kept_axis",
    "call",
    "carried",
    "coins",
    "conditioned",
    "dtypes",
    "eigen",
    "exact",
    "exact_total",
    "exactly",
    "factors",
    "identical",
    "is_traced",
    "lift",
    "logcumsumexp",
    "mask",
    "never_exact",
    "operator",
    "past",
    "piecewise",
    "plain",
    "plant",
    "position",
    "probes",
    "pseudo_inverse",
    "rearranged",
    "recomputed",
    "reducing",
    "repeated_rows",
    "resolve",
    "rounded_to",
    "sampling",
    "scatter_add",
    "scattered_rows",
    "single_axes",
    "singular",
    "special",
    "spelled",
    "summed_over",
    "transposed",
    "truths",
    "ulp",
]
