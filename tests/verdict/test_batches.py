"""Small elementwise cases that are judged together get the findings that each would get alone."""

import numpy as np
import pytest
from harness import catalog

from opgate import dtypes
from opgate.cases.matrix import Matrix, calls
from opgate.checks import batch, resolution
from opgate.checks.case_data import CaseData
from opgate.checks.compare import compare, recorded
from opgate.oracle import pieces
from opgate.oracle.precision import Precision
from opgate.results.grouping import group

ELEMENTWISE = [name for name, op in catalog.usual.items() if op.split is pieces.by_element]
MATRIX = Matrix([], ["bool", "int32", "float16", "float32", "float64"])


def groups(op):
    def each():
        for one in (one for shape in [(1,), (3, 7)] for one in calls(op, MATRIX, shape)):
            for recipe in op.recipes_for(one.variables) if len({*one.variables}) == 1 else ():
                data = CaseData.drawn(op, op.case(one.variables, one.call, recipe), 0)
                yield data.forward(Precision(), op.output_dtypes(one.variables))

    return group((one for one in each() if one.is_joinable), lambda one: one.kind).values()


def expected(case):
    return next(case.pieces()).expected[0]


def alone(case, got):
    found = compare(expected(case), got)
    finest = resolution.of_case([("", resolution.of_output(expected(case)))])
    return None if found.wrong else (recorded(found.ratio), finest)


def answer(case):
    return dtypes.convert(expected(case).value, expected(case).dtype).copy()


@pytest.mark.slow
@pytest.mark.parametrize("name", ELEMENTWISE)
def test_a_case_has_the_same_shape_and_finding_in_a_batch(name):
    for cases in groups(catalog.operator(name)):
        assert [one.shapes[0] for one in cases] == [expected(one).value.shape for one in cases]
        outputs = list(map(answer, cases))
        for case, got, found in zip(cases, outputs, batch.judged(cases, outputs), strict=True):
            assert found is None or found == alone(case, got)


@pytest.mark.parametrize("name", ["exp", "add", "floor", "less", "negative"])
def test_one_wrong_bit_fails_its_own_case_and_no_other(name):
    for cases in groups(catalog.operator(name)):
        outputs = list(map(answer, cases))
        right = list(batch.judged(cases, outputs))
        assert sum(map(bool, right)) > len(right) / 2
        for place, end in [(0, 0), (len(cases) // 2, -1), (len(cases) - 1, -1)]:
            spoiled = [x.copy() for x in outputs]
            bits = spoiled[place].reshape(-1).view(f"u{spoiled[place].itemsize}")
            bits[end] ^= np.array(1 << 8 * bits.itemsize - 2 if name != "less" else 1, bits.dtype)
            assert alone(cases[place], spoiled[place]) is None
            assert list(batch.judged(cases, spoiled)) == [*right[:place], None, *right[place + 1 :]]
