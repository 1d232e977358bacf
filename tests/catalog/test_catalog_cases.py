"""Case ids, and which cases a matrix gives."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from harness import catalog
from hypothesis import given, settings
from hypothesis import strategies as st

from opgate import dtypes
from opgate.cases import invalid, matrix
from opgate.cases.covering import cover
from opgate.errors import UserError
from opgate.spec.case import Case

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(codec="ascii")),
    lambda inner: st.lists(inner, max_size=3).map(tuple),
    max_leaves=6,
)
cases = st.builds(
    Case,
    op=st.just("some_op"),
    dtypes=st.lists(st.sampled_from(dtypes.ALL + dtypes.SCALARS), min_size=1, max_size=2).map(
        tuple
    ),
    shapes=st.lists(st.lists(st.integers(0, 40), max_size=5).map(tuple), max_size=3).map(tuple),
    data=st.sampled_from(["normal", "highest_last"]),
    attrs=st.dictionaries(st.sampled_from(["axis", "mode", "value"]), values),
    grad=st.sampled_from([None, "add", "null+write"]),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(cases)
def test_an_id_holds_its_whole_case(case):
    parsed = Case.parse(case.id)
    assert (parsed.dtypes, parsed.shapes, parsed.data, parsed.grad) == (
        case.dtypes,
        case.shapes,
        case.data,
        case.grad,
    )
    assert repr(sorted(parsed.attrs.items())) == repr(sorted(case.attrs.items()))


def test_other_spellings_name_the_same_case():
    loose = " sum[FP16, 3x4097, keepdims=false, axis=-1, exact] "
    assert catalog.case(loose).id == "sum[float16,3x4097,axis=-1,exact]"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("summ[float16,3,normal]", "did you mean 'sum'"),
        ("sum[flaot16,3,normal]", "did you mean 'float16'"),
        ("sum[float16,3,axes=0,normal]", "did you mean 'axis'"),
        ("sum[float16,3,exakt]", "did you mean 'exact'"),
        ("logsumexp[int8,3,normal]", "not defined on int8"),
        ("sum[int8,3,normal,grad=add]", "no gradient"),
        ("sum[float16,99999x99999,normal]", "past the limit"),
        ("sum", "not a case id"),
    ],
)
def test_a_bad_id_is_explained(text, advice):
    with pytest.raises(UserError, match=advice):
        catalog.case(text)


def test_covering_meets_every_pair_with_far_fewer_items():
    def pairs(item):
        return [(i, j, item[i], item[j]) for i in range(4) for j in range(i)]

    items = list(product(range(5), repeat=4))
    chosen = cover(items, pairs, set())
    assert {p for item in chosen for p in pairs(item)} == {p for item in items for p in pairs(item)}
    assert len(chosen) < 50


def test_a_new_shape_only_adds_cases():
    for op in map(catalog.operator, ["sum", "add", "concatenate"]):
        before = matrix.cases(op, matrix.Matrix([(3, 5), (64,)], dtypes.ALL))
        after = matrix.cases(op, matrix.Matrix([(3, 5), (64,), (7, 2)], dtypes.ALL))
        assert {case.id for case in before} < {case.id for case in after}


def test_the_full_tier_adds_the_model_sizes():
    op, small = catalog.operator("fused_relu_grad_bn_reduce_grad"), matrix.Matrix([], ["float16"])
    assert [case.id for case in matrix.cases(op, small, "full")] == [
        "fused_relu_grad_bn_reduce_grad[float16,256x112x112x64,normal]",
        "fused_relu_grad_bn_reduce_grad[float16,256x64x112x112,layout=NCHW,normal]",
    ]


def test_each_input_is_added_to_while_another_is_written():
    found = matrix.cases(catalog.operator("multiply"), matrix.Matrix([(3, 5)], ["float32"]))
    assert {"write+add", "add+write"} <= {case.grad for case in found}


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("recipe", ["nan", "special"])
def test_nan_comes_with_either_sign(dtype, recipe):
    op, case = catalog.operator("maximum"), f"[{dtype},1025+1025,{recipe}]"
    if recipe not in op.data:
        op, case = catalog.operator("sort"), f"[{dtype},1025,{recipe}]"
    drawn = [op.draw(catalog.case(op.name + case), seed)[0].astype(float) for seed in range(4)]
    assert {sign for x in drawn for sign in np.signbit(x[np.isnan(x)])} == {False, True}


@pytest.mark.parametrize(
    ("case", "by_an_index"),
    [
        ("take[float32+int32,3x5+40,axis=0,normal,form=short_x_0]", True),
        ("searchsorted[float32,9+4+9,normal,form=short_a_0]", False),
    ],
)
def test_an_index_out_of_range_is_told_from_shapes_that_do_not_fit(case, by_an_index):
    op = catalog.operator((case := catalog.case(case)).op)
    call = invalid.spoiled(op, case.dtypes, op.draw(case, 0), case.attrs, case.form)
    assert invalid.only_by_an_index(op, case.dtypes, call) == by_an_index


def test_a_form_takes_no_plain_case_s_place_in_a_further_mode():
    op, shapes = catalog.operator("add"), [(3, 5), (64,)]
    plain = matrix.cases(op, matrix.Matrix(shapes, ["float32"]))
    formed = [replace(case, form="again") for case in plain]
    chosen = matrix.for_further_modes([*formed, *plain])
    assert [case for case in chosen if not case.form] == matrix.for_further_modes(plain)
    assert {bool(case.grad) for case in chosen if case.form} == {False, True}
