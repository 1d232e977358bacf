"""The small inputs that a case of the `large` tier is stretched from, and what it takes to run."""

import math

import numpy as np

from opgate import dtypes
from opgate.dtypes import Array
from opgate.oracle.expectation import Expectation
from opgate.spec.large import LargeCase
from opgate.spec.operator import Operator

BASE_MB = 1000  # for the judge, and for a worker before it holds any tensor


def small_inputs(op: Operator, large: LargeCase, seed: int) -> list[Array]:
    if "scattered" not in large.roles:
        return op.draw(large.small, seed)
    # Rising, so that the last row is the largest, and no row can stand in for a later one.
    types = op.input_dtypes(large.case.dtypes, len(large.roles))
    return [
        dtypes.convert(np.arange(large.rows) + (role != "places"), dtype).reshape(shape)
        for role, dtype, shape in zip(large.roles, types, large.small.shapes, strict=True)
    ]


def elements(op: Operator, large: LargeCase) -> int:
    """Of its largest tensor."""
    return max(count for count, _ in _tensors(op, large))


def memory_mb(op: Operator, large: LargeCase) -> int:
    """With room for a second copy of the largest tensor: a library's, or a Python worker's."""
    sizes = [size for _, size in _tensors(op, large)]
    return BASE_MB + (sum(sizes) + max(sizes) >> 20)


def _tensors(op: Operator, large: LargeCase) -> list[tuple[int, int]]:
    """The elements and the bytes of each input, and of the output."""
    problem = op.problem(large.small.dtypes, small_inputs(op, large, 0), large.small.attrs)
    output = Expectation(problem, op.accuracy, op.split).shapes[0]
    shapes = [*large.case.shapes, large.stretched(output)]
    sizes = [dtypes.numpy_dtype(name).itemsize for name in (*problem.types, *problem.outputs)]
    return [(n := math.prod(shape), n * size) for shape, size in zip(shapes, sizes, strict=True)]
