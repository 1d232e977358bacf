"""After any edit, a run on kept results says what a run in an empty folder says."""

import pytest
from harness import need
from random_edits import InC, InPython, Packaged, check_sequence, run_snakemake


@pytest.mark.parametrize(
    ("model", "seed"),
    [
        (InPython, 0),
        pytest.param(InC, 1, marks=pytest.mark.slow),
        pytest.param(Packaged, 2, marks=pytest.mark.slow),
    ],
)
def test_the_stages_keep_only_what_still_holds(tmp_path, model, seed):
    need("gcc", "g++")
    check_sequence(tmp_path / "project", seed, model)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "seed"), [(InPython, 3), (InC, 4)])
def test_so_does_the_workflow(tmp_path, model, seed):
    need("gcc", "g++")
    check_sequence(tmp_path / "project", seed, model, run_snakemake)
