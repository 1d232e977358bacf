"""Faults in a copy of the native library that `quick` misses, and fuzzing finds and shrinks."""

import shlex
import shutil

import pytest
from harness import ROOT, UNOPTIMISED, replace_once

pytestmark = pytest.mark.slow

UNARY = (
    "opn_status opn_{0}(opn_ctx ctx, opn_in x, opn_out out) "
    "{{ return unary<{1}, Floats>(ctx, x, out); }}"
)
# The first leaves the last of 19 elements with the value of the one before it.
FAULTS = {
    ("exp", "Exp"): """
      const opn_status status = unary<Exp, Floats>(ctx, x, out);
      const size_t size = size_of(x->dtype);
      char* result = static_cast<char*>(out->data);
      if (element_count(shape_of(x, "x")) != 19) return status;
      std::copy_n(result + 17 * size, size, result + 18 * size);
      return status;""",
    ("log", "Log"): """
      if (x->rank && x->shape[x->rank - 1] == 13) *static_cast<volatile int*>(nullptr) = 0;
      return unary<Log, Floats>(ctx, x, out);""",
}
SETTINGS = ("ops=exp,log,sqrt", "fuzz_examples=400", "fuzz_rank=2")


@pytest.fixture(scope="module")
def broken(new_project):
    project = new_project()
    shutil.copytree(ROOT / "libraries" / "native", project.folder / "copy")
    source = project.folder / "copy/src/ops/unary.cpp"
    replace_once(source, "using namespace opn;", "#include <algorithm>\nusing namespace opn;")
    for names, body in FAULTS.items():
        line = UNARY.format(*names)
        replace_once(source, line, f"{line.partition('{')[0]}{{{body}\n}}")
    project.configure(
        builds={"b": {"library": "copy", "cmake": UNOPTIMISED}}, targets={"t": {"build": "b"}}
    )
    quick = project.report(SETTINGS[0])
    return project, quick, project.fuzz(*SETTINGS)


def test_quick_misses_both_faults_and_its_report_stays(broken):
    project, quick, _ = broken
    assert quick.expect(0).summary["verdict"] == "pass"
    assert '"verdict": "pass"' in (project.results / "summary.json").read_text()


def test_a_wrong_answer_at_one_length_shrinks_to_that_length(broken):
    (found,) = broken[2].expect(1).bad(op="exp")
    assert (found["case"], found["kind"]) == ("exp[float32,19,normal]", "value")
    assert found["worst"]["index"] == [18]


def test_a_crash_shrinks_and_is_shown_once(broken):
    (found,) = broken[2].bad(op="log")
    assert (found["case"], found["signal"]) == ("log[float32,13,normal]", "SIGSEGV")
    assert not found["message"].count("fuzzing: 1 example ")
    assert len(broken[2].select(op="log", status="passed")) > 300


def test_the_sound_operator_passes_alone_and_in_programs(broken):
    assert broken[2].statuses(op="sqrt") == {"passed"}
    assert any(" | " in one["case"] for one in broken[2].select(op="sqrt"))


def test_the_reports_have_the_usual_form(broken):
    project, _, fuzzed = broken
    assert (fuzzed.summary["verdict"], fuzzed.summary["tier"]) == ("fail", "fuzz")
    assert fuzzed.summary["fuzz_examples"] == 400
    junit = (project.results / "fuzz/junit.xml").read_text()
    assert (junit.count("<failure"), junit.count("<error ")) == (1, 1)
    assert "<h1>FAIL" in (project.results / "fuzz/report.html").read_text()


@pytest.mark.parametrize("op", ["exp", "log"])
def test_a_finding_replays_and_has_a_reproducer(broken, op):
    project, _, fuzzed = broken
    (command,) = (line for line in fuzzed.output.splitlines() if f"opgate replay t '{op}[" in line)
    project.run(*shlex.split(command.partition("replay: ")[2])).expect(1)

    source = project.results / fuzzed.bad(op=op)[0]["message"].rpartition("reproducer: ")[2]
    package = project.results / "work/builds/b/package"
    flags = [f"-I{package}/include", f"-L{package}/lib", f"-Wl,-rpath,{package}/lib"]
    project.run("c++", "-std=c++17", source, *flags, "-lopnative", "-o", op).expect(0)
    shown = project.run(f"./{op}")
    assert "out[18] is" in shown.output if op == "exp" else shown.status == -11
