"""Every way into a library's answer is seen, and an unchanged run verifies nothing."""

import os

import pytest
from harness import python_target
from random_edits import InC, InPython, Packaged, check_run, run_directly

from opgate.build.tools import bundled

NEW_SHELL = {
    **{"SHLVL": "7", "OLDPWD": "/", "TERM": "dumb", "COLUMNS": "50", "TMUX_PANE": "%3"},
    **{"SSH_CONNECTION": "a 1 b 2", "XDG_SESSION_ID": "9", "WINDOWID": "4", "GITHUB_RUN_ID": "5"},
}


@pytest.mark.slow
@pytest.mark.parametrize("model", [InC, InPython, Packaged])
def test_each_source_of_an_answer_is_seen_by_itself(tmp_path, model):
    project = model(tmp_path / "project", "OBJECT")
    project.write()
    check_run(project, run_directly(project, "results"))
    for knob in ("late module", "hiding module") if model is Packaged else project.weights:
        project.on.add(knob)
        project.write()
        check_run(project, run_directly(project, "results"), knob)


@pytest.mark.slow
def test_an_unchanged_run_verifies_nothing_in_a_new_shell(project):
    project.mixed_libraries().report().expect(1)
    longer = f"{project.env['PATH']}:{project.env['PATH']}"
    again = project.report(**NEW_SHELL, PATH=longer).expect(1)
    assert again.verified == set() and "compiling" not in again.output
    other = project.report(PATH=f"{project.folder}/empty{os.pathsep}{longer}").expect(1)
    assert other.verified == set()


@pytest.mark.slow
def test_where_nothing_is_traced_no_pass_is_kept_and_a_failure_lasts_until_an_edit(project):
    module = project.write(
        "code/late.py", "import os\ndef go(x): return x if os.access('../mood', 0) else -x"
    )
    project.python_library({"negative": "__import__('late').go({{ x }})", "abs": "abs({{ x }})"})
    project.configure(targets={"toy": python_target(env={"PYTHONPATH": "code"})})
    (mood := project.folder.parent / "mood").touch()
    first = project.report(OPGATE_NO_TRACE="1").expect(1)
    mood.unlink()
    second = project.report(OPGATE_NO_TRACE="1").expect(1)
    assert second.verified == first.verified and "no pass is kept" in second.output
    module.write_text("def go(x): return -x")
    project.report(OPGATE_NO_TRACE="1").expect(0)


@pytest.mark.slow
def test_a_build_that_is_not_traced_still_sees_an_edit(tmp_path, monkeypatch):
    project = InC(tmp_path / "project", "OBJECT")
    monkeypatch.setattr(
        project, "variables", lambda: InC.variables(project) | {"OPGATE_NO_TRACE": "1"}
    )
    for knob in (None, "source", "hiding header", "generator's input"):
        project.on = {knob} - {None}
        project.write()
        check_run(project, run_directly(project, "results"), knob)


@pytest.mark.slow
def test_a_ninja_that_cannot_list_its_inputs_hides_no_edit(tmp_path):
    """Ninja 1.11 refuses some of the tools of later ones. This one refuses more."""
    project = InC(tmp_path / "project", "OBJECT")
    project.write()
    refusal = 'case "$*" in *"-t deps"*|*"-t inputs"*) exit 1;; esac'
    stand_in = f'#!/bin/sh\n{refusal}\nexec {bundled("ninja")} "$@"'
    project.put(ninja := tmp_path / "ninja", stand_in)
    for knob in (None, "source"):
        project.on = {knob} - {None}
        project.write()
        check_run(project, run_directly(project, "results", ninja=str(ninja)), knob)
