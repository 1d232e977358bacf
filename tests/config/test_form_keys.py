"""A view or a form that cannot be had is refused, with the reason."""

import numpy as np
import pytest
from harness import catalog, python_target

from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.data import views
from opgate.errors import UserError


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"forms": "inplace"}, "did you mean 'in_place'"),
        ({"rejects": "shape"}, "did you mean 'shapes'"),
        ({"forms": "out"}, r"pass \{\{ out \}\} on"),
        ({"forms": "in_place", "in_place": {"out": "x"}}, "cannot have the form in_place"),
        ({"forms": "again", "storage": {"x": "q8_0"}}, "packed tensors have no `forms`"),
    ],
)
def test_a_binding_is_refused_at_its_line(project, keys, says):
    path = project.python_library({"abs": {"call": "np.abs({{ x }})", **keys}})
    config = {"builds": {}, "targets": {"toy": python_target(str(path.parent))}}
    with pytest.raises(UserError, match=rf"bindings.yaml:\d+.*{says}"):
        load(Sources([], config))


@pytest.mark.parametrize(
    ("case", "says"),
    [
        ("abs[float32,3x5,normal,form=inplace]", "did you mean 'in_place'"),
        ("abs[float32,3x5,normal,view=strided,form=out]", "a view or a form"),
        ("abs[float32,3x5,normal,grad=write,form=out]", "no gradient cases"),
        ("abs[float32,3x5,normal,form=strided_cotangent]", "is for gradient cases"),
        ("cholesky[float32,3x3,normal,view=broadcast]", "would not be valid"),
        ("sum[float32,3x5,exact,view=overlapping]", "would not be valid"),
    ],
)
def test_a_case_id_is_refused(case, says):
    with pytest.raises(UserError, match=says):
        catalog.case(case)


@pytest.mark.parametrize("view", views.VIEWS)
@pytest.mark.parametrize("shape", [(4,), (3, 5), (2, 3, 4), (2, 3, 1, 5), (2, 3, 4, 5, 2)])
def test_a_view_holds_the_values_and_is_not_dense_where_it_says_so(view, shape):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(shape)
    x = views.repeated(x, view, rng) if view in views.REPEATING else x
    buffer, strides, offset = views.viewed(x, view, np.zeros(1, "u8"))
    seen = views.strided(buffer[offset:], shape, strides)
    assert np.array_equal(seen, x)
    assert (offset or not seen.flags.c_contiguous) == views.differs(view, (shape,))


def test_channels_last_has_the_strides_that_pytorch_documents():
    x = np.zeros((10, 3, 32, 32), "float32")
    assert views.viewed(x, "channels_last", np.zeros(1, "u4")).strides == (3072, 1, 96, 3)
