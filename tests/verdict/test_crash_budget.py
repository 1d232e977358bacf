"""A few bad operators do not keep the sound ones from running, and many do not hold a run up."""

import pytest
from harness import catalog, python_target

from opgate.worker.budget import IN_A_ROW, most_timeouts

pytestmark = pytest.mark.slow

UNARY = [name for name, op in catalog.everything.items() if op.family == "unary"]
SOUND = {"sign": "np.sign({{ x }})", "floor": "np.floor({{ x }})", "ceil": "np.ceil({{ x }})"}
HANG = "signal.pause()"
TIMEOUT = 0.1


@pytest.fixture(scope="module")
def bad():
    """Operators that run before the sound ones."""
    earlier = UNARY[: min(map(UNARY.index, SOUND))]
    return [name for name in earlier if "float32" in catalog.operator(name).dtypes]


def verified(project, calls):
    project.python_library(calls | SOUND, fork=True)
    project.configure(targets={"toy": python_target(timeout=TIMEOUT)})
    return project.report().expect(1)


def test_sound_operators_run_after_bad_ones_have_spent_the_targets_allowance(project, bad):
    hanging = [{"name": f"hang{number}", "call": HANG} for number in range(6)]
    run = verified(project, dict.fromkeys(bad[:4], hanging) | {bad[4]: "os.abort()"})
    assert {one["op"] for one in run.bad()} == set(bad[:5])
    assert all(run.statuses(op=op) == {"passed"} for op in SOUND)
    assert run.select(kind="unrecorded")


def test_a_target_whose_operators_keep_failing_is_given_up(project):
    calls = {op: HANG for op in UNARY[:30] if "float32" in catalog.operator(op).dtypes}
    run = verified(project, calls)
    assert len(run.select(kind="timeout")) <= most_timeouts(IN_A_ROW)
    assert "operators in a row" in run.bad()[-1]["message"]
