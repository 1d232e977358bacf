"""Graphs: their text, which are valid, and that the reference does what NumPy's memory does."""

import numpy as np
import pytest
from harness import catalog
from numpy_steps import PRELUDE, STEPS

from opgate.errors import UserError
from opgate.library import steps
from opgate.ops.graphs.steps import FLOAT_STEPS, INTEGER_STEPS, WRITES
from opgate.spec.graph import Graph

OPS = [catalog.operator(name) for name in catalog.select(["graph"])]
SHAPE = (7, 37)


def calls(op, further=60):
    drawn = (op.further_calls(SHAPE, number) for number in range(further))
    return [*op.calls(SHAPE), *filter(None, drawn)]


def in_numpy(source, x, y):
    exec(PRELUDE + steps.function(source, STEPS), names := {})
    return names["graph"](x.copy(), y.copy())


@pytest.mark.parametrize("op", OPS, ids=lambda op: op.name)
def test_the_reference_agrees_with_real_views_and_writes_and_stays_in_range(op):
    dtype = "float64" if "float64" in op.dtypes else "uint8"
    for one in calls(op):
        case = op.case([dtype], one, "normal")
        inputs = op.draw(case, 0)
        expected = op.accuracy.expect(op.problem(case.dtypes, inputs, case.attrs))
        for want, got in zip(expected, in_numpy(one.attrs["source"], *inputs), strict=True):
            assert got.shape == want.value.shape, case.id
            assert np.allclose(got, want.value, 1e-10, 1e-10, equal_nan=True), case.id
            assert dtype == "uint8" or not (np.abs(got) > 4000).any(), case.id


def test_the_fixed_graphs_take_every_step():
    sources = (one.attrs["source"] for op in OPS for one in calls(op, 0))
    taken = {step.name for source in sources for step in Graph.parse(source).steps}
    assert taken == {*FLOAT_STEPS, *WRITES, *INTEGER_STEPS}


@pytest.mark.parametrize("op", OPS, ids=lambda op: op.name)
def test_every_id_reads_back_and_simpler_calls_are_smaller(op):
    for one in calls(op, 0)[:8]:
        case = op.case(op.dtypes[:1], one, "normal")
        assert catalog.case(case.id) == case
        size = len(Graph.parse(one.attrs["source"]).steps), np.prod(SHAPE)
        sizes = [
            (len(Graph.parse(other.attrs["source"]).steps), np.prod(other.shapes[0]))
            for other in op.simpler_calls(one)
        ]
        assert sizes and max(sizes) < size


@pytest.mark.parametrize(
    ("name", "source", "says"),
    [
        ("graph_of_floats", "a=exp(__import__);a,x", "neither a number nor"),
        ("graph_of_floats", "a=exp(x);print(1) or a,x", "should name the results"),
        ("graph_of_floats", "a=eval(x);a,x", "there is no step eval"),
        ("graph_of_floats", "a=exp(x);a=exp(y);a,x", "a value twice"),
        ("graph_of_floats", "a=exp(x);a", "two results"),
        ("graph_of_floats", "a=sum(x,5,True);a,x", "does not take the arguments"),
        ("graph_of_floats", "a=log(x);a,x", "at least 0.25"),
        ("graph_of_floats", "a=exp(x);b=exp(a);b,x", "may overflow"),
        ("graph_of_floats", "a=transpose(x);b=add(a,y);b,x", "shapes do not fit"),
        ("graph_of_floats", "a=sin(x);b=select(a,x,y);b,x", "may be rounded"),
        ("graph_of_floats", "add_to(x,y);" * 33 + "x,y", "at most 32 steps"),
        ("graph_with_writes", "add_to(x,y);x,y", "where it may not"),
        ("graph_with_writes", "a=copy(x);b=sin(a);add_to(a,y);a,b", "where it may not"),
        ("graph_in_place", "a=rows(x,1,1);b=row(x,0);add_to(a,b);a,x", "the memory that it writes"),
        ("graph_in_place", "a=flatten(x);add_to(x,y);a,x", "where it may not"),
        ("graph_of_integers", "a=abs(x);a,y", "must come from `widen`"),
    ],
)
def test_an_invalid_graph_is_refused_with_its_reason(name, source, says):
    dtype = catalog.operator(name).dtypes[0]
    with pytest.raises(UserError, match=says):
        catalog.program(f'{name}[{dtype},3x5+3x5,source="{source}",normal]')


@pytest.mark.parametrize(
    ("name", "source", "x", "y", "want"),
    [
        (
            "graph_in_place",
            "a=add(x,1.0);put_rows(x,a,0);b=flip(x,0);add_to(x,b);b,x",
            np.array([[1.0] * 8, [10.0] * 8]),
            np.zeros((2, 8)),
            [[13] * 8] * 2,
        ),
        (
            "graph_of_integers",
            "a=abs(x);b=negative(a);c=concat(b,b,0);d=flatten(c);e=sum(d,0,True);f=widen(e);f,f",
            np.array([[3, 5]], "uint8"),
            np.zeros((1, 2), "uint8"),
            [1008],
        ),
        (
            "graph_of_constants",
            "a=multiply(x,nan);b=exp(a);a,b",
            np.full((1, 1), 2.0),
            np.zeros((1, 1)),
            [[np.nan]],
        ),
    ],
)
def test_the_right_values_of_graphs_that_compilers_have_got_wrong(name, source, x, y, want):
    op = catalog.operator(name)
    problem = op.problem([x.dtype.name], [x, y], {"source": source})
    np.testing.assert_array_equal(op.accuracy.expect(problem)[1].value, want)
