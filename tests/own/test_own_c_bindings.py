"""What ordinary C functions need of a binding, and how a mistake in one is told."""

import numpy as np
import pytest
from harness import UNOPTIMISED, need, python_target

from opgate.errors import UserError
from opgate.library.load import load

pytestmark = pytest.mark.slow

BINDINGS = """\
format: 1
language: c
headers: [stdio.h]
prelude: |
  enum { DONE = 7, DECLINED, BROKEN };
  static int* table;
  static int negate(const float* x, float* out, size_t n) {
    if (n == 16) return DECLINED;
    if (n == 63) return BROKEN;
    for (size_t i = 0; i < n; ++i) out[i] = table[0] * x[i];
    return DONE;
  }
  static void by_scratch(const float* x, float* out, float* scratch, size_t n) {
    for (size_t i = 0; i < n; ++i) scratch[i] = x[i];
    for (size_t i = 0; i < n; ++i) out[i] = fabsf(scratch[i]);
  }
  // Reads whole vectors of 16 floats, and stops the program on what it is not meant to get.
  static void root(const float* x, float* out, size_t n) {
    if ((uintptr_t)x % 64 || (uintptr_t)out % 64) abort();
    volatile float last = n ? x[n + 15] : 0;
    for (; n--; ++x) *out++ = *x >= 2 && *x <= 900 ? sqrtf(*x) : (abort(), last);
  }
setup: table = new int[1]{-1};
teardown: |
  delete[] table;
  fclose(fopen("torn-down", "w"));
defaults: {dtypes: [float32]}
operators:
  negative:
    call: "negate({{ x }}, {{ out }}, {{ x.size }})"
    status: {ok: DONE, unsupported: DECLINED, message: '"it broke"'}
  abs:
    - name: roomy
      call: by_scratch({{ x }}, {{ out }}, opgate::scratch<float>(x.size()), x.size())
    - name: tight
      call: by_scratch({{ x }}, {{ out }}, opgate::scratch<float>(x.size() - 1), x.size())
      empty: false
  sqrt:
    call: "root({{ x }}, {{ out }}, {{ x.size }})"
    alignment: 64
    overread: 64
    domain: [2, 900]
    ranks: 1-2
    empty: false
"""


def configured(project, bindings):
    need("g++")
    project.write("lib/bindings.yaml", bindings)
    build = {"library": "lib", "cmake": UNOPTIMISED, "retries": 0, "cxxflags": "-g"}
    project.configure(builds={"b": build}, targets={"t": {"build": "b"}})


@pytest.fixture(scope="module")
def ran(new_project):
    configured(project := new_project(), BINDINGS)
    return project, project.report().expect(1)


def test_a_status_code_passes_declines_or_fails(ran):
    by_shape = {
        one["case"].split(",")[1]: one
        for one in ran[1].select(op="negative")
        if "float32" in one["case"]
    }
    assert (by_shape["16"]["status"], by_shape["63"]["message"]) == (
        "skipped",
        "status 9: it broke",
    )
    assert by_shape["1025"]["status"] == "passed" and by_shape["63"]["kind"] == "raises"


def test_the_library_is_torn_down(ran):
    assert (ran[0].folder / "torn-down").exists()


def test_scratch_space_is_guarded(ran):
    assert ran[1].statuses(call="roomy") == {"passed"}
    assert {one["kind"] for one in ran[1].bad(call="tight")} == {"crash", "overrun"}
    assert "scratch space" in ran[1].bad(kind="overrun")[0]["message"]


def test_cases_keep_to_the_limits_and_the_report_says_so(ran):
    project, done = ran
    assert done.statuses(op="sqrt") == {"passed"}
    assert any("special]" in one["case"] for one in done.select(op="sqrt", status="passed"))
    reasons = {one["message"] for one in done.select(op="sqrt", status="skipped")}
    assert {"bound only for rank 1 or 2", "bound only for inputs that have elements"} <= reasons
    assert (
        "domain: from 2 to 900, alignment: 64 bytes"
        in (project.results / "report.html").read_text()
    )


def test_replay_saves_the_tensors(ran):
    project, _ = ran
    project.opgate("replay", "t", "sqrt[float32,3x5,special]", "--save", "case.npz").expect(0)
    saved = np.load(project.folder / "case.npz")
    assert set(saved) == {"x", "out_got", "out_want", "out_bound"} and saved["x"].min() >= 2
    assert np.array_equal(saved["out_got"], np.sqrt(saved["x"]))
    assert (
        "it exists"
        in project.opgate("replay", "t", "sqrt[float32,1,normal]", "--save", "case.npz")
        .expect(2)
        .output
    )


def test_replay_runs_the_worker_under_gdb(ran):
    need("gdb")
    project, done = ran
    gdb = ["--wrapper", "gdb -batch -iex 'set debuginfod enabled off' -ex run -ex backtrace"]
    crash = project.opgate(
        "replay", "t", done.bad(kind="crash")[0]["case"], "--call", "tight", *gdb
    )
    assert "SIGSEGV" in crash.expect(1).output and "bindings.yaml:14" in crash.output
    assert (
        "PASSED" in project.opgate("replay", "t", "sqrt[float32,3x5,normal]", *gdb).expect(0).output
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("root({{ x }}, {{ out }}, ", "root({{ x }}, ", "bindings.yaml:39: error: "),
        ("static int* table;", "static tint* table;", "bindings.yaml:6: error: "),
        ("[stdio.h]", "[studio.h]", "bindings.yaml:3: fatal error: studio.h"),
        (
            "static void root(",
            "void root(const float*, float*, size_t); static void other(",
            "bindings.yaml:39: root is not defined",
        ),
        ("delete[] table;", "abort();", "died of SIGABRT in `teardown`"),
    ],
)
def test_a_mistake_is_told_at_its_line_of_the_bindings(project, old, new, message):
    configured(project, BINDINGS.replace(old, new))
    assert message in project.report("ops=sqrt").expect(1).target("t")["reason"]


def test_a_mistake_in_a_python_binding_is_told_at_its_line(project):
    text = "format: 1\nlanguage: python\nprelude: |\n  import numpy as np\n  ONE = 1\noperators:\n"
    text += '  abs: {dtypes: float32, call: "numpy.abs({{ x }})"}\n'
    project.write("toy/bindings.yaml", text)
    project.configure(targets={"toy": python_target()})
    assert project.report().expect(1).bad()[0]["message"].endswith("(at bindings.yaml:7)")
    project.write("toy/bindings.yaml", text.replace("= 1", "= one"))
    assert project.report().expect(1).target("toy")["reason"].endswith("(at bindings.yaml:5)")


def limited(project, limits, ending="\n", start=""):
    text = "format: 1\noperators:\n  sum: {dtypes: f32, call: 'f({{\u00a0x }})', " + limits + "}\n"
    (project.folder / "bindings.yaml").write_bytes((start + text.replace("\n", ending)).encode())
    (binding,) = load(project.folder).bindings["sum"]
    assert binding.bodies == {("float32",): "f(x.as<const float>());"}
    return binding


@pytest.mark.parametrize(
    "limits",
    [
        "attrs: {axis: [None, [0, 1]], keepdims: false}, ranks: 1-2",
        "attrs: {axis: [null, '(0, 1)'], keepdims: FALSE}, ranks: [1, 2]",
        "attrs: {axis: [~, [0, 1]], keepdims: [No]}, ranks: '1, 2'",
    ],
)
def test_limits_may_be_spelt_in_many_ways_and_saved_on_windows(project, limits):
    binding, x = limited(project, limits, "\r\n", "\ufeff"), np.ones((2, 2))
    usual = {"inputs": [x], "axis": None, "keepdims": False}
    changes = [{}, {"axis": (0, 1)}, {"axis": 0}, {"keepdims": True}, {"inputs": [x[None]]}]
    assert [bool(binding.refusal(usual | one)) for one in changes] == [False] * 2 + [True] * 3


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ("attrs: {axis: last}", "cannot be 'last'"),
        ("attrs: {axes: 0}", "did you mean 'axis'"),
        ("ranks: two", "write 2, or 1-4"),
        ("domain: [5, 1]", "5 is not below 1"),
        ("domain: {z: [0, 1]}", "unknown input of sum 'z'"),
        ("alignment: 24", "a power of two"),
        ("views: stride", "did you mean 'strided'"),
        ("storage: {x: int4}", "define it in operators.py"),
    ],
)
def test_a_mistaken_limit_is_refused_at_its_line(project, limits, message):
    with pytest.raises(UserError, match=f"bindings.yaml:3: .*{message}"):
        limited(project, limits)
