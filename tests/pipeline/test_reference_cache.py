"""References are computed once, and the cache never changes a record."""

import random
import shutil
from pathlib import Path

import pytest
from harness import python_target, replace_once

OPERATORS = """\
import os
import numpy as np
from opgate.api import Tensor, carried, operator

@operator(accuracy=carried)
def scaled(x: Tensor) -> Tensor:
    with open("computed", "a") as log:
        log.write(".")
    with open("factor") as table:
        return x * float(table.read())
"""
ADAPTER = """
    class Both(Adapter):
        def gradients(self, forward, tensors, backward):
            (request,), (buffer,), (cotangent,) = backward
            found = cotangent * 3
            return [{"write": found, "add": buffer + found, "null": buffer}[request]]
"""
CALLS = {
    "scaled": {"call": "{{ x }} * 3", "gradients": True, "adapter": "Both"},
    "sqrt": "np.sqrt({{ x }})",
    "sum": "{{ x }}.sum(axis, keepdims=keepdims, dtype='float64').astype({{ x }}.dtype)",
    "abs": "{{ x }} + 0",
}


def configured(project, targets=("toy",), **keys):
    project.write("toy/operators.py", OPERATORS)
    project.write("factor", "3")
    project.python_library(CALLS, prelude=ADAPTER, dtypes=("float32", "float64"))
    project.configure(targets={name: python_target() for name in targets}, **keys)
    return project


def again(project, *settings):
    """The records of a run that verifies everything, and how often the reference ran for it."""
    shutil.rmtree(project.results / "store", ignore_errors=True)
    log = project.write("computed", "")
    run = project.report(*settings).expect(1)
    return [{**one, "seconds": 0} for one in run.records], len(log.read_text())


def kept(project):
    return sorted((project.results / "work/references").iterdir())


@pytest.fixture(scope="module")
def uncached(new_project):
    project = configured(new_project(), cache_mb=0)
    again(project)  # the first load of an operator tries it out
    records, computed = again(project)
    assert not (project.results / "work/references").exists()
    assert {one["op"] for one in records if one["status"] == "failed"} == {"abs"}
    assert {"forward", "gradient"} <= {one["check"] for one in records if one["op"] == "scaled"}
    return records, computed


def test_the_records_are_the_same_with_the_cache_cold_warm_and_damaged(project, uncached):
    records, computed = uncached
    cold, first = again(configured(project))
    assert cold == records and first > 0
    assert again(project) == (records, 0)

    rng = random.Random(0)
    for damage in (
        lambda data, place: data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :],
        lambda data, place: data[:place],
        lambda data, place: rng.randbytes(len(data)),
    ):
        for path in kept(project):
            data = path.read_bytes()
            path.write_bytes(damage(data, rng.randrange(len(data) // 2)))
        found, repeated = again(project)
        assert found == records and 0 < repeated <= computed
    assert again(project) == (records, 0)


@pytest.mark.slow
def test_targets_that_run_at_once_compute_each_reference_once(new_project):
    alone, together = configured(new_project()), configured(new_project(), "abcd")
    (_, once), (records, shared) = again(alone), again(together)
    assert shared == once
    by_target = [[{**r, "target": ""} for r in records if r["target"] == name] for name in "abcd"]
    assert by_target == by_target[:1] * 4


@pytest.mark.slow
def test_nothing_is_taken_from_the_cache_once_it_no_longer_holds(project):
    def failing(*settings):
        return {one["op"] for one in project.report(*settings).expect(1).bad()} - {"abs"}

    configured(project)
    assert not failing()
    bindings = project.folder / "toy/bindings.yaml"
    replace_once(bindings, "np.sqrt({{ x }})", "np.sqrt({{ x }}) * (1 + 2**-12)")
    assert failing() == {"sqrt"}

    # These answers are right at the declared precision, and not once that is taken back.
    loose = {"call": "np.sqrt({{ x }}) * (1 + 2**-20)", "dtypes": ["float32"]}
    declared = {"precision": {"ulps": 32, "reason": "A table."}}
    project.python_library(CALLS | {"sqrt": loose | declared}, prelude=ADAPTER)
    assert not failing()
    project.python_library(CALLS | {"sqrt": loose}, prelude=ADAPTER)
    assert failing() == {"sqrt"}

    # The last result of `scaled` came from the cache, and still depends on the file.
    project.python_library(CALLS, prelude=ADAPTER)
    assert not failing() and again(project)[1] == 0
    project.write("factor", "4")
    assert failing() == {"scaled"}
    replace_once(project.folder / "toy/operators.py", "float(table.read())", "3")
    assert not failing()


@pytest.mark.slow
def test_the_cache_keeps_to_its_limit(project, uncached):
    def size():
        return sum(path.stat().st_size for path in kept(project))

    again(configured(project))
    assert size() > 2 << 20
    for _ in range(2):
        assert again(project, "cache_mb=2")[0] == uncached[0]
        assert size() <= 2 << 20
    assert size() > 1 << 20


@pytest.mark.slow
def test_a_card_is_not_held_while_references_are_made(project):
    configured(project).python_library(CALLS, prelude=ADAPTER, setup="facts['gpu'] = 'made up'")
    replace_once(project.folder / "toy/operators.py", 'write(".")', "write(sys.argv[0] + ' ')")
    replace_once(project.folder / "toy/operators.py", "import os", "import sys")
    project.configure(targets={"toy": python_target(device="gpu")})
    assert project.report().expect(1).statuses(op="scaled") == {"passed"}
    makers = {Path(one).name for one in (project.folder / "computed").read_text().split()}
    assert "references.py" in makers and "verify.py" not in makers
