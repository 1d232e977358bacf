"""`baseline` and `opgate diff`."""

import platform
import shutil

import pytest
from harness import ROOT, python_target
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

MARKUP = "<b>gone</b> | `for` good"
OLD = {
    "abs": "np.abs({{ x }})",
    "negative": "{{ x }}",
    "sign": "np.sign({{ x }})",
    "exp": "np.exp({{ x }}.astype(np.longdouble)).astype({{ x }}.dtype)",
    "floor": {"call": "np.floor({{ x }})", "dtypes": ["float32", "float64"]},
}
NEW = {
    "abs": "np.abs({{ x }}) + ({{ x }}.size == 16)",
    "negative": {"call": "np.negative({{ x }})", "name": "negative"},
    "exp": "np.exp({{ x }}.astype('g') + 1e-7 * (abs({{ x }}) < 9)).astype({{ x }}.dtype)",
    "floor": "np.floor({{ x }})",
}


@pytest.fixture(scope="module")
def runs(new_project):
    project = new_project()
    project.python_library(OLD)
    project.configure(targets={"toy": python_target()})
    project.report("outdir=old").expect(1)
    project.python_library(NEW)
    done = project.report("baseline=old").expect(1)
    shutil.copytree(project.results, project.folder / "new")
    return project, done


def test_the_terminal_names_each_sort_of_change(runs):
    output = runs[0].opgate("diff", "old", "new").expect(1).output
    sections = {block.partition(":")[0]: block for block in output.split("\n\n")[1:-1]}
    assert "abs[float32,16,normal]" in sections["New failures"]
    assert "negative[float32," in sections["Mended"]
    assert "the operator is no longer bound" in sections["No longer run"]
    assert "not bound for float64" in sections["No longer run"]
    assert "error ÷ bound rose" in sections["Less accurate, but passing"]
    assert "exp[" not in sections["New failures"]


def test_a_run_does_not_differ_from_itself(runs):
    output = runs[0].opgate("diff", "new", "new/summary.json").expect(0).output
    assert "New failures: 0; mended: 0; no longer run: 0; less accurate, but passing: 0" in output


def test_a_baseline_shows_in_every_report(runs, browser):
    project, done = runs
    assert all(done.summary["changes"].values()) and "No longer run" in done.output
    assert "of the baseline no longer run" in (project.folder / "new/junit.xml").read_text()
    markdown = project.opgate("diff", "old", "new", "--markdown").output
    assert (
        markdown.partition("\n")[2].strip()
        == (project.folder / "new/diff.md").read_text().partition("\n")[2].strip()
    )
    page = browser.new_page(offline=True)
    page.goto((project.folder / "new/report.html").as_uri())
    expect(page.locator("#changes-new_failure")).to_contain_text("abs[float32,16,normal]")
    expect(page.locator("#changes-lost")).to_contain_text("np.sign")


def test_lost_coverage_fails_unless_acknowledged_and_a_selection_loses_nothing(runs):
    project, _ = runs
    project.report("baseline=old", "ops=exp,negative").expect(0)
    entries = [{"ops": "sign", "reason": MARKUP}]
    project.configure(targets={"toy": python_target()}, baseline="old", acknowledge=entries)
    (reason,) = project.report("ops=sign,floor").expect(1).summary["reasons"]
    assert "no longer run (floor)" in reason
    entries.append({"cases": "floor[float64,*", "reason": "float64 was dropped"})
    project.configure(targets={"toy": python_target()}, baseline="old", acknowledge=entries)
    project.report("ops=sign,floor").expect(0)
    assert r"\<b\>gone\</b\> \| \`for\` good" in (project.results / "diff.md").read_text()
    assert "<b>gone" not in (project.results / "report.html").read_text()


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        ("cut", "cut short"),
        ("nowhere", "no folder"),
        ("results", "would overwrite"),
        ("toy", "no run.json"),
    ],
)
def test_a_bad_baseline_stops_the_run_before_any_work(runs, baseline, message):
    project, _ = runs
    cut = shutil.copytree(project.folder / "old", project.folder / "cut", dirs_exist_ok=True)
    (cut / "records.jsonl").write_text("{")
    before = project.snapshot()
    done = project.report(f"baseline={baseline}").expect(2)
    assert message in done.output and done.summary is None
    assert project.snapshot().items() <= before.items()


def test_two_targets_of_one_run_compare(project):
    project.python_library({"abs": "np.abs({{ x }}) + int(os.environ['OFF'])"})
    project.configure(targets={f"off{n}": python_target(env={"OFF": str(n)}) for n in (0, 1)})
    project.report().expect(1)
    assert (
        "New failures: "
        in project.opgate("diff", "off0", "off1", "--html", "d.html").expect(1).output
    )
    assert 'id="changes-new_failure"' in (project.folder / "d.html").read_text()
    assert "Mended: " in project.opgate("diff", "results:off1", "results:off0").expect(0).output
    assert "did you mean 'off1'" in project.opgate("diff", "off0", "of1").expect(2).output


@pytest.mark.skipif(platform.machine() != "x86_64", reason="MXNet's wheels need x86-64")
def test_mxnet_mended_its_einsum_gradient_and_broke_other_things(project):
    config = ["--configfile", ROOT / "configs/mxnet-versions.yaml", "--config"]
    selection = ["only=mxnet-1.*", "ops=einsum,tanh,cast", "dtypes=float32"]
    project.snakemake("report", *config, *selection).expect(1)
    output = project.opgate("diff", "mxnet-1.6", "mxnet-1.9").expect(1).output
    broken, _, mended = output.partition("\nMended: ")
    assert "mx.np.einsum  gradient" in mended.partition("\n\n")[0]
    for issue in ("activation-onednn-empty", "amp-cast-onednn-ignores-grad-req-add"):
        assert f"(known issue {issue})" in broken
