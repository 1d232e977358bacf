"""A Python library's own modules, its framework, and the mistakes that its adapter may make."""

import pytest
from harness import python_target

CASE = "abs[float32,3x5,normal]"


def replayed(project, case=CASE, status=1):
    project.configure(targets={"toy": python_target()})
    return project.opgate("replay", "toy", case).expect(status).output


def test_an_error_in_an_imported_module_names_its_line(project):
    project.write("src/mine.py", "def magnitude(x):\n    assert x.ndim == 1\n")
    project.python_library(
        {"abs": "mine.magnitude(x)"}, prelude="import mine", import_dirs="../src"
    )
    assert "(at mine.py:2: assert x.ndim == 1)" in replayed(project)


def test_other_import_dirs_are_verified_afresh(project):
    project.configure(targets={"toy": python_target()})
    for folder, body, status in (("right", "abs(x)", 0), ("wrong", "x + 0", 1)):
        project.write(f"{folder}/mine.py", f"def magnitude(x):\n    return {body}\n")
        calls = {"abs": "mine.magnitude(x)"}
        project.python_library(calls, prelude="import mine", import_dirs=f"../{folder}")
        project.report().expect(status)


def test_none_is_no_gradient_and_no_output(project):
    prelude = "class Lazy(Adapter):\n    def gradients(self, *given):\n        return [None]\n"
    binding = {"call": "None", "adapter": "Lazy", "gradients": True}
    project.python_library({"abs": binding}, prelude=prelude)
    assert "the call gave None for its output 0" in replayed(project)
    assert "`gradients` gave None at place 0" in replayed(project, CASE[:-1] + ",grad=write]")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"framework": "pytorch"}, "torch"),
        ({"framework": "torch", "language": "c"}, "language: torch is for Python libraries"),
        ({"framework": "torch", "based_on": "mxnet"}, "give `framework` or `based_on`, not both"),
        ({"framework": "torch", "import_dirs": ["src"]}, "there is no folder src"),
    ],
)
def test_a_mistaken_key_is_refused_at_its_line(project, keys, message):
    project.library("toy", {"abs": "x.abs()"}, **keys)
    output = replayed(project, status=2)
    assert "bindings.yaml:" in output and message in output.replace("pytorch", "")
