"""Honest kernels of a server pass with no declaration, and each planted fault in them fails."""

import inspect
from pathlib import Path

import pytest
import serving_kernels
from harness import python_target

from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.render.cases import chosen
from opgate.stages import prepare
from opgate.stages.events import on_stderr
from opgate.verify.runner import Runner
from opgate.worker.session import Session

pytestmark = pytest.mark.slow

FAULTS = {
    "masked_softmax": "mask_is_scaled finite_mask aligned_top_left hidden_in_maximum"
    " hidden_row_is_nan",
    "top_k_routing": "tied_experts_skipped taken_marked_with_zero bias_in_weights",
    "grouped_mm": "empty_group_shifts only_first_tile narrow_accumulator",
    "expert_matmul": "idle_expert_shifts always_first_row narrow_accumulator",
    "causal_conv1d": "taps_reversed pads_with_first_step",
    "causal_conv1d_update": "state_not_shifted short_input_clears_state",
    "filter_logits": "tie_at_the_cut_dropped cut_ties_kept kept_ties_cut one_more_than_k"
    " not_renormalised crossing_token_dropped min_p_is_absolute min_p_tie_dropped",
    "ragged_attention": "empty_sequence_shifts stops_at_empty_sequence reads_next_sequence"
    " aligned_top_left wrong_head empty_divides_by_zero narrow_accumulator",
    "paged_attention": "junk_slots_read junk_times_zero junk_in_maximum pages_in_a_row"
    " wrong_page_past_64 last_page_one_short last_page_one_long full_last_page_is_empty"
    " window_too_wide wrong_head empty_divides_by_zero narrow_accumulator",
    "paged_append": "overwrites_last_token stays_on_first_page clears_new_page",
}


def bindings(op):
    *names, _ = inspect.signature(getattr(serving_kernels, op)).parameters
    faults = ["honest", *FAULTS[op].split()]
    return [{"name": one, "call": f"{op}({', '.join(names)}, {one!r})"} for one in faults]


@pytest.fixture(scope="module")
def session(new_project):
    project = new_project()
    kernels = project.write("toy/kernels.py", Path(serving_kernels.__file__).read_text())
    project.python_library(
        {op: bindings(op) for op in FAULTS},
        dtypes=("float16", "bfloat16", "float32"),
        prelude_files=[kernels.name],
        prelude="np.seterr(all='ignore')",
    )
    target = python_target(str(kernels.parent))
    project.configure(targets={"toy": target}, outdir=str(project.results))
    plan = load(Sources([project.folder / "config.yaml"]))
    with Session(plan, prepare.ready(plan, "toy", on_stderr)) as session:
        yield session


def records(session, op, call):
    cases = chosen(session.plan, session.target, op)
    return Runner(session, op, call).run(one for one in cases if not one.grad)


@pytest.mark.parametrize("op", FAULTS)
def test_the_honest_kernel_passes(session, op):
    found = list(records(session, op, "honest"))
    assert not [f"{one.case}: {one.message}" for one in found if one.bad]
    assert sum(one.status == "passed" for one in found) >= 30


@pytest.mark.parametrize(
    ("op", "fault"), [(op, one) for op in FAULTS for one in FAULTS[op].split()]
)
def test_the_planted_fault_fails(session, op, fault):
    first = next((one for one in records(session, op, fault) if one.bad), None)
    session.abandon()  # the worker still holds the rest of its batch
    assert first, "no case caught it"
    assert (first.status, first.kind in ("value", "nonfinite")) == ("failed", True), first.message
