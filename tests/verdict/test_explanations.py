"""The search for what would explain a failure never costs the failure its record."""

import pytest
from harness import python_target

from opgate.cli.replay import Extras, replay
from opgate.config.load import load
from opgate.config.plan import Sources


@pytest.mark.parametrize("want", ["want + 0 * x", "want.reshape(2, 3, 5, 7)"])
def test_a_difference_need_not_fit_the_other_inputs_that_are_tried(project, capsys, want):
    binding = {
        "call": "np.cos(7 * x)",
        "differences": {"want": want, "reason": "It speaks of this case's own shapes."},
    }
    library = project.python_library({"masked_softmax": binding}).parent
    config = {"builds": {}, "targets": {"toy": python_target(str(library))}}
    plan = load(Sources([], config | {"outdir": str(project.results)}))
    assert not replay(plan, "toy", "masked_softmax[float32+bool,2x3x5x7,normal]", None, Extras())
    assert "values wrong" in capsys.readouterr().out
