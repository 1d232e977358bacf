"""Markup, quotes, control characters and shell syntax, wherever a user or a library has a say."""

import re
from xml.etree import ElementTree

import pytest
from harness import LONE_SHAPE, Project, python_target

SHELL = """it's "$(touch ran)" `touch ran`; {a} <img src=x> &amp;"""
TEXT = f"{SHELL} ]]> </script> {{{{ 7 * 7 }}}} \x1b[31m\x00\x07 \u202e"
CALL = f"neg {SHELL}"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("text") / f"in {SHELL}").mkdir()
    project = Project(folder, tmp_path_factory.getbasetemp())
    project.results = folder / f"out {SHELL}".replace("{a}", "")
    return project


@pytest.fixture(scope="module")
def run(project):
    prelude = f"TEXT = {TEXT!r}\nfacts[TEXT] = TEXT\n"
    dies = "if x.shape == (11, 0): os.write(2, TEXT.encode() + b'\\xff'); os.abort()\n-x"
    operators = {
        "negative": {"name": CALL, "call": dies},
        "abs": {"name": "abs", "call": "raise ValueError(TEXT)"},
        "sqrt": {"call": "np.sqrt(x)", "unsupported": [{"when": "x.size > 9", "reason": TEXT}]},
    }
    project.python_library(operators, name=f"lib {SHELL}", prelude=prelude)
    issue = {"id": "raises", "calls": "abs", "kind": "raises", "when": "x.size >= 0"}
    issue |= {"message": "ValueError", "reason": TEXT}
    issue |= {"witness": {"dtype": "float32", "inputs": {"x": [1]}}}
    project.write(f"lib {SHELL}/known_issues.yaml", {"format": 1, "issues": [issue]})
    project.configure(
        outdir=project.results.name,
        matrix={"negative": {"shapes": [LONE_SHAPE]}},
        targets={"toy": python_target(f"lib {SHELL}", env={"TEXT": f"also {SHELL}"})},
    )
    return project.report().expect(1)


def test_the_records_keep_it_as_it_came(run):
    (crash,) = run.bad()
    assert crash["call"] == CALL and TEXT in crash["stderr"]
    assert all(TEXT in one["message"] for one in run.select(status="known"))
    assert run.select(op="sqrt", status="skipped", message=TEXT)
    assert not re.search("[\x00\x07\x1b]", run.output)


def test_junit_parses_and_its_replay_command_runs_nothing_else(project, run):
    junit = ElementTree.parse(project.results / "junit.xml")
    (error,) = junit.findall(".//error")
    assert SHELL in error.text and not junit.findall(".//img")
    replayed = project.run("sh", "-c", re.search(r"opgate replay .*", error.text)[0]).expect(1)
    assert "SIGABRT" in replayed.output
    assert not list(project.folder.parent.rglob("ran"))


def test_the_page_shows_it(project, run, browser):
    page = browser.new_page()
    page.goto(f"{(project.results / 'report.html').as_uri()}#cases?status=bad")
    page.wait_for_selector("body[data-ready]")
    assert page.locator("img").count() == 0
    for place in (".record", "#issues"):
        assert "]]> </script> {{ 7 * 7 }}" in page.locator(place).first.text_content()


def test_an_outdir_that_snakemake_would_take_for_a_pattern_is_refused(project, run):
    assert "outdir: may not have braces" in project.report("outdir=out{a}").expect(2).output
