"""What must hold of every operator in the catalog."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from harness import catalog

from opgate import dtypes
from opgate.cases import matrix
from opgate.checks.compare import compare
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.dtypes import FLOATS
from opgate.oracle.accuracy import ByProperties, Carried
from opgate.oracle.expectation import Expectation
from opgate.oracle.gradient import Backward, expect_gradients
from opgate.spec.case import Case

OPERATORS = list(catalog.everything.values())


def each(operators):
    return pytest.mark.parametrize("op", list(operators), ids=lambda op: op.name)


@cache
def matrices():
    return load(Sources()).targets["mxnet"].matrices


@cache
def cases_of(name):
    return matrix.cases(catalog.operator(name), matrices()[name])


def problem(op, case, seed=0):
    inputs = op.draw(case, seed)
    return op.problem(case.dtypes, inputs, case.attrs, exact_data=case.data == "exact")


def expected(op, case, seed=0):
    return next(Expectation(problem(op, case, seed), op.accuracy, op.split).pieces()).expected


def rejects_zeros(op, case, seed=0):
    return any(
        compare(one, np.zeros(one.value.shape, dtypes.numpy_dtype(one.dtype))).wrong
        for one in expected(op, case, seed)
    )


@each(OPERATORS)
def test_ids_name_their_cases(op):
    cases = cases_of(op.name)
    assert cases
    for case in cases[:: 1 + len(cases) // 40]:
        assert catalog.case(case.id).id == case.id
        assert Case.parse(case.id).shapes == case.shapes


@each(OPERATORS)
def test_inputs_have_their_declared_dtypes_and_follow_from_seed_and_id(op):
    cases = cases_of(op.name)
    for case in cases[:: 1 + len(cases) // 12]:
        first, again = op.draw(case, 0), op.draw(catalog.case(case.id), 0)
        declared = op.input_dtypes(case.dtypes, len(first))
        assert [x.dtype for x in first] == list(map(dtypes.numpy_dtype, declared)), case.id
        assert [x.tobytes() for x in first] == [x.tobytes() for x in again], case.id


@each(op for op in OPERATORS if not isinstance(op.accuracy, ByProperties))
def test_an_output_of_zeros_is_rejected_for_every_dtype_and_shape(op):
    forward = [case for case in cases_of(op.name) if not case.grad]
    blind = []
    for shape in matrices()[op.name].shapes:
        calls = {op.case(["bool"], call, "").id for call in op.calls(shape)}
        own = [c for c in forward if replace(c, dtypes=("bool",), data="").id in calls]
        for dtype in {case.dtypes[0] for case in own} if 0 not in shape else ():
            group = [case for case in own if case.dtypes[0] == dtype]
            if not any(rejects_zeros(op, case) for case in group):
                # Zero is the answer only if it is so under other seeds too.
                others = (rejects_zeros(op, case, seed) for case in group for seed in (1, 2, 3))
                blind += [group[0].id] * any(others)
    assert not blind


@each(op for op in OPERATORS if "exact" in op.data and isinstance(op.accuracy, Carried))
def test_exact_data_leaves_no_room_for_a_lost_term(op):
    """Its sums carry no error, so what bound there is comes from the steps around them."""
    # A variance is no sum of integers. For the longer `tiled` rows, the bounds' tests lose a term.
    cases = [c for c in cases_of(op.name) if c.data == "exact" and c.dtypes[0] == "float32"]
    cases = [c for c in cases if (op.name, c.shapes[0][-1:]) != ("layer_norm", (8209,))]
    for case in sorted(cases, key=matrix.largest_input)[-3:]:
        for one in expected(op, case):
            if one.bound is not None and one.value.size:
                scale = np.abs(np.nan_to_num(one.value, posinf=0, neginf=0)).max()
                assert one.bound.max() <= 1e-4 * max(scale, 1), case.id


def direction(rng, x):
    """A way to move x that keeps a symmetric matrix symmetric."""
    v = rng.standard_normal(x.shape)
    symmetric = x.ndim > 1 and np.array_equal(x, np.swapaxes(x, -1, -2))
    return v + np.swapaxes(v, -1, -2) if symmetric else v


def differentiable_cases(op):
    own = [c for c in cases_of(op.name) if c.grad == "write" and c.data == op.gradient_data[0]]
    widest = [c for c in own if set(c.dtypes) & set(FLOATS) == {"float64"}]
    return [case for case in widest if matrix.largest_input(case) > 1][:8]


@pytest.mark.filterwarnings("ignore:invalid value")
@each(op for op in OPERATORS if op.differentiable and differentiable_cases(op))
def test_gradients_agree_with_central_differences(op):
    rng, step = np.random.default_rng(0), 1e-7
    for case in differentiable_cases(op):
        forward = problem(op, case)
        shapes = Expectation(forward, op.accuracy, op.split).shapes
        outputs = [
            (d, s) if d in FLOATS else None for d, s in zip(forward.outputs, shapes, strict=True)
        ]
        requests = op.requests(case.dtypes, len(forward.inputs), "write")
        given = Backward.draw(rng, requests, forward.inputs, outputs)
        if op.loss:
            forward = replace(forward, reference=lambda *xs, a=forward.attrs: (op.loss(*xs, **a),))
        gradients = expect_gradients(forward, given, own_loss=bool(op.loss))
        undefined = iter(~np.isfinite(g.value) for g in gradients)
        directions = [
            np.where(next(undefined), 0, direction(rng, x)) if request else None
            for x, request in zip(forward.inputs, requests, strict=True)
        ]

        def objective(distance, forward=forward, directions=directions, given=given):
            moved = zip(forward.widened(), directions, strict=True)
            with np.errstate(all="ignore"):
                results = forward.reference(
                    *(x if v is None else np.asarray(x + distance * v) for x, v in moved)
                )
            weights = [1] if op.loss else given.cotangents
            pairs = zip(results, weights, strict=True)
            return sum(np.sum(y * w, where=np.isfinite(y)) for y, w in pairs if w is not None)

        along = [v for v in directions if v is not None]
        slope = sum(np.nansum(g.value * v) for g, v in zip(gradients, along, strict=True))
        size = sum(np.nansum(np.abs(g.value * v)) for g, v in zip(gradients, along, strict=True))
        kinks = sum(np.nansum(g.bound * np.abs(v)) for g, v in zip(gradients, along, strict=True))
        if not size and op.name in BLOCKING:
            continue
        measured = (objective(step) - objective(-step)) / (2 * step)
        noise = 1e-8 * (1 + abs(objective(0.0)))
        assert abs(slope - measured) <= 1e-5 * size + 2 * kinks + 10 * noise, case.id


# These define their gradient as zero, whatever the forward pass does.
BLOCKING = {"stop_gradient", "unique"}
