"""The cases of a compiled target: few signatures, each with all of its operator's data."""

import pytest
from harness import ROOT

from opgate.cases import compiled
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.errors import UserError
from opgate.render.cases import chosen


@pytest.fixture(scope="module")
def cases_of():
    def cases(op, tier="quick"):
        return chosen(plans[tier], plans[tier].targets["torch-compiled"], op)

    config = [ROOT / "configs/torch-compiled.yaml"]
    plans = {tier: load(Sources(config, {"tier": tier})) for tier in ("quick", "full")}
    return cases


def signatures(cases):
    return {compiled.signature(case) for case in cases if not case.grad}


@pytest.mark.parametrize("op", ["exp", "mod", "max", "softmax", "matmul_product"])
def test_three_signatures_have_three_kinds_of_dtype_a_gradient_and_both_modes(cases_of, op):
    cases = cases_of(op)
    assert len(signatures(cases)) == 3 < len(signatures(cases_of(op, "full"))) <= 15
    used = {case.dtypes[0] for case in cases}
    assert len(used) == 3 and "float32" in used and used & {"float16", "bfloat16"}
    assert any(case.grad for case in cases)
    assert 0 < len(compiled.dynamic_ids(cases)) < len(cases)


def test_a_signature_gets_every_recipe(cases_of):
    own = [case for case in cases_of("mod") if case.dtypes == ("float32",) and not case.grad]
    assert {case.data for case in own} == {"normal", "ties", "wide", "special"}


def test_no_static_signature_is_compiled_for_two_shapes(cases_of):
    for op in ("exp", "sum", "softmax", "graph_of_floats"):
        cases = cases_of(op)
        static = [case for case in cases if case.id not in compiled.dynamic_ids(cases)]
        shapes = {(compiled.signature(case), case.shapes) for case in static}
        assert len(shapes) == len(set(map(compiled.signature, static)))


def test_the_signatures_of_a_graph_operator_go_to_different_graphs(cases_of):
    assert len({case.attrs["source"] for case in cases_of("graph_of_floats")}) >= 45


def test_a_binding_with_modes_of_its_own_is_refused(project):
    call = {"call": "torch.exp({{ x }})", "modes": ["one", "two"]}
    project.library("mine", {"exp": call}, framework="torch")
    target = {"library": str(project.folder / "mine"), "options": {"compile": "inductor"}}
    project.configure(targets={"mine": target})
    with pytest.raises(UserError, match="cannot have `modes`"):
        load(Sources([project.folder / "config.yaml"]))
