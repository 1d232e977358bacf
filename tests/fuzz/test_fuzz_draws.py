"""What is drawn is valid for every operator, and its id and its kept file give it back."""

import importlib
from dataclasses import replace

import hypothesis
import numpy as np
import pytest
from harness import ROOT, catalog
from hypothesis import strategies as st

from opgate import dtypes
from opgate.cases import injection
from opgate.cases.matrix import largest_input
from opgate.checks.case_data import CaseData
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.data import recipes
from opgate.data.envelope import Envelope
from opgate.errors import UserError
from opgate.fuzz import search
from opgate.fuzz.cases import cases
from opgate.fuzz.space import Space
from opgate.library import regressions
from opgate.library.model import Library
from opgate.oracle.precision import Precision
from opgate.spec.program import Program


@pytest.fixture(scope="module")
def plan():
    return load(Sources())


def drawn(strategy, count):
    found = []

    @hypothesis.seed(0)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(value):
        found.append(value)

    collect()
    return found


@pytest.fixture(scope="module")
def targets(plan, tmp_path_factory):
    """Each with its plan. The last is never run: it binds what no shipped library has."""
    folder = tmp_path_factory.mktemp("rest")
    operators = "{model: {call: f(), dtypes: [float16, float32]}}"
    (folder / "bindings.yaml").write_text(f"format: 1\nlanguage: python\noperators: {operators}")
    (folder / "rest.yaml").write_text(f"targets: {{rest: {{library: '{folder}'}}}}")
    others = (load(Sources([one])) for one in (ROOT / "configs/torch.yaml", folder / "rest.yaml"))
    return [(one, target) for one in (plan, *others) for target in one.targets.values()]


@pytest.mark.parametrize("family", sorted({op.family for op in catalog.everything.values()}))
def test_drawn_cases_have_an_answer_and_survive_their_id_and_their_file(targets, family, tmp_path):
    for name in (op.name for op in catalog.everything.values() if op.family == family):
        plan, target = next(pair for pair in targets if name in pair[1].library.bindings)
        op, found = catalog.operator(name), drawn(cases(Space(plan, target, name), 0), 6)
        for case in found:
            assert catalog.case(case.id).id == case.id
            data = CaseData.of(op, case, op.draw(case, 0), 0)
            assert data.forward(Precision(), op.output_dtypes(case.dtypes)).shapes
        case = min(found[-2:], key=largest_input)
        path = regressions.keep(replace(target.library, folder=tmp_path), Program((case,)), 0)
        kept = regressions.read(path, target.library.bindings, catalog)
        for x, y in zip(op.draw(case, 0), kept.inputs[0], strict=True):
            assert (x.dtype, x.shape, x.tobytes()) == (y.dtype, y.shape, y.tobytes()), case.id


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float16", "float32", "float64"])
@pytest.mark.parametrize("domain", [recipes.Domain(), recipes.above(0), recipes.Domain(-1, 1)])
def test_an_envelope_holds_what_its_recipe_gives(dtype, domain):
    rng, limit = np.random.default_rng(0), 0 if "float" in dtype else int(np.iinfo(dtype).max)
    for recipe in {*recipes.ELEMENTWISE, *recipes.SELECTING}:
        if recipes.applies(recipe, dtype):
            make = recipes.floats if "float" in dtype else recipes.integers
            x = dtypes.convert(
                make(rng, recipe, 500, dtype, domain if "float" in dtype else limit), dtype
            )
            assert Envelope(recipe, dtype, domain, limit).admits(x).all(), recipe


def test_last_values_end_their_tensors_and_change_nothing_else():
    op, plain = catalog.operator("add"), catalog.case("add[int64,5+5,large]")
    ended = catalog.case("add[int64,5+5,large,last=((),(9007199254740993,-2))]")
    (x, y), (same, other) = op.draw(plain, 0), op.draw(ended, 0)
    assert same.tolist() == x.tolist()
    assert other.tolist() == [*y[:3], 2**53 + 1, -2]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("log[float32,3,normal,last=((-1,),)]", "cannot give log the value -1"),
        ("exp[float16,3,wide,last=((1e30,),)]", "cannot give"),
        ("exp[float32,1,normal,last=((1,2),)]", "2 values for a tensor of 1"),
        ("exp[float32,3,normal,last=((1,),(2,))]", "2 lists"),
        ("exp[float32,3,normal,last=(1,2)]", "a list of numbers for each tensor"),
        ("exp[float32,3,normal,grad=write] | exp[float32,3,normal]", "no gradients"),
        (" | ".join(["exp[float32,3,normal]"] * 9), "at most 8 steps"),
    ],
)
def test_an_invalid_id_is_refused(text, says):
    with pytest.raises(UserError, match=says):
        catalog.program(text)


@pytest.mark.parametrize(
    ("text", "values", "taken"),
    [
        ("exp[float32,2,normal]", [1e30, np.nan], True),
        ("sum[float32,2,normal]", [1, -2], True),
        ("sum[float32,2,normal]", [3e38, 3e38], False),
        ("add[int8,2+2,normal]", [127, 1], False),
        ("exp[float32,3,normal]", [1, 2], False),
        ("linalg_norm[float32,1x2,ord=1,normal]", [[1, np.nan]], True),
        ("linalg_norm[float32,1x2,ord=2,normal]", [[1, np.nan]], False),
    ],
)
def test_a_step_is_given_only_what_it_is_defined_on(text, values, taken):
    case = catalog.case(text)
    inputs = injection.fed(catalog.operator(case.op), case, 0, np.array(values, case.dtypes[0]))
    assert (inputs is not None) == taken


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("format: 1", "format: 2", "upgrade opgate"),
        ("shape: 3", "shape: 4", "3 values do not fill 4"),
        ("step: 1", "step: 2", "no step 2"),
        ("exp[", "sin[", "no binding for sin"),
        ("values: >-\n      ", "values: >-\n      x", "not a float32 tensor"),
    ],
)
def test_a_damaged_regression_file_is_refused_by_its_line(plan, tmp_path, old, new, says):
    path = regressions.keep(
        Library("toy", tmp_path, None), catalog.program("exp[float32,3,normal]"), 0
    )
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=rf"\.yaml:\d+.*{says}"):
        regressions.read(path, plan.targets["native"].library.bindings, catalog)


def test_a_module_that_is_imported_later_changes_no_draw(tmp_path, monkeypatch):
    """This pins the one private name of Hypothesis that `fuzz/search.py` replaces."""

    def drawn():
        seen = []
        search._find(st.integers(), lambda number: seen.append(number), "seed")
        return seen

    before = drawn()
    (tmp_path / "many_numbers.py").write_text(f"NUMBERS = {[*range(10**6, 10**6 + 500)]}")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("many_numbers")
    assert drawn() == before
