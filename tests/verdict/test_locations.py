"""The words for where wrong values lie: right when there is a pattern, and absent when not."""

import numpy as np
import pytest
from harness import catalog, python_target

from opgate import dtypes
from opgate.checks import location
from opgate.checks.case_data import CaseData
from opgate.checks.check import Part
from opgate.checks.compare import compare
from opgate.checks.tally import Tally
from opgate.cli.replay import Extras, replay
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.oracle.precision import Precision
from opgate.oracle.problem import exactly

at = np.s_


def mask(shape, *places):
    wrong = np.zeros(shape, bool)
    for place in places:
        wrong[place] = True
    return wrong


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (mask((2, 3, 67, 8), at[:, :, 64:]), "have index 64 or more on axis 2"),
        (mask((2, 3, 65, 8), at[:, :, 64:]), "have index 64 (the last) on axis 2"),
        (mask((1025,), at[64:]), "have index 64 or more on axis 0"),
        (mask((2, 4, 9, 8), at[:, 2]), "have index 2 on axis 1"),
        (mask((2, 2, 9, 8), at[:, 0]), "have index 0 on axis 1"),
        (mask((2, 8, 9, 8), at[:, 1], at[:, 6]), "have index 1 or 6 on axis 1"),
        (mask((40, 50), at[:16]), "have an index below 16 on axis 0"),
        (mask((40, 50), at[16:24]), "have an index from 16 to 23 on axis 0"),
        (mask((4, 70, 8), at[1, 64:]), "have index 1 on axis 0 and index 64 or more on axis 1"),
        (mask((1025,), at[7::8]), "have an index of 7 modulo 8 on axis 0"),
        (mask((1025,), at[14::16], at[15::16]), "have an index of 14 to 15 modulo 16 on axis 0"),
        (
            mask((210,), at[192:]).reshape(2, 3, 5, 7),
            "are among the last 18, from flat index 192 on",
        ),
        (
            mask((70, 67), at[64:], at[:, 64:]),
            "have index 64 or more on axis 0, or index 64 or more on axis 1",
        ),
        (~mask((2, 12, 14), at[:, 1:-1, 1:-1]), "lie in a border of 1 along axes 1 and 2"),
    ],
)
def test_a_pattern_is_put_in_words(wrong, words):
    assert location.of_wrong(wrong) == f"all wrong values {words}"


def test_one_wrong_value_is_told_only_if_it_is_the_last():
    assert location.of_wrong(mask((1025,), -1)) == "the wrong value is the last one"
    assert location.of_wrong(mask((1025,), 1000)) == ""


@pytest.mark.parametrize("shape", [(1025,), (33, 257), (2, 3, 7, 5), (2, 6, 65, 16)])
def test_chance_is_seldom_taken_for_a_pattern(shape):
    rng = np.random.default_rng(0)
    masks = (rng.random(shape) < share for share in np.geomspace(0.003, 0.9, 300))
    assert sum(bool(location.of_wrong(one)) for one in masks) <= 9


def test_pieces_are_put_together():
    tally, want = Tally(named=True, located=True), np.ones((4, 100), "float32")
    for start in range(0, 12, 4):
        wrong = mask(want.shape, *[at[1, 96:]] * (start == 4))
        part = Part("grad_x", exactly(want, "float32"), want + wrong, [start, 0], {})
        tally.count(part)
        tally.add("value", wrong, wrong * 1.0, part, None)
    found = tally.finding()
    assert found.worst.where == (
        "all wrong values of grad_x have index 5 on axis 0 and index 96 or more on axis 1"
    )
    assert found.picture.shape == [12, 100]
    assert found.picture.axes == ["000009000000", "0" * 24 + "9"]
    assert {point[1:] for point in found.picture.points} == {(0, False), (1, True)}


@pytest.mark.parametrize(
    ("rows", "words"),
    [(at[:], ""), (at[192:], "the errors are largest at index 192 or more on axis 0")],
)
def test_errors_that_fail_only_together_are_located(rows, words):
    case = catalog.case("softmax[bfloat16,259x1031,axis=-1,normal,grad=write]")
    op = catalog.operator(case.op)
    data = CaseData.of(op, case, op.draw(case, 0), 0)
    expected = data.backward(data.forward(Precision(), ["bfloat16"]))[1].expected[0]
    values, signs = expected.value.copy(), np.random.default_rng(0).choice([-1, 1], (259, 1031))
    values[rows] += (0.7 * signs * expected.bound)[rows]
    part = Part("grad_x", expected, dtypes.convert(values, "bfloat16"), [0, 0], {})
    mismatch, tally = compare(expected, part.got), Tally(named=False, located=True)
    assert mismatch.together
    tally.count(part)
    tally.add("value", mismatch.wrong["value"], mismatch.excess, part, mismatch.together)
    assert tally.finding().worst.where == words


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        ("* 0", "every wrong value is 0"),
        ("* -1", "only their sign is wrong"),
        ("* 1.5", "the wrong values are all off by +50.0%"),
    ],
)
def test_a_fault_in_a_part_is_explained_by_that_part(project, capsys, spoil, words):
    call = f"np.concatenate([abs(x[:1000]), abs(x[1000:]) {spoil}])"
    library = project.python_library({"abs": call}).parent
    config = {"builds": {}, "targets": {"toy": python_target(str(library))}}
    plan = load(Sources([], config | {"outdir": str(project.results)}))
    assert not replay(plan, "toy", "abs[float32,1025,normal]", None, Extras())
    said = capsys.readouterr().out
    assert f"; {words}\n  all wrong values have index 1000 or more on axis 0\n" in said
