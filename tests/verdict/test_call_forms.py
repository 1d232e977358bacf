"""Each layout and form of a call shows a planted fault that the plain cases pass."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from harness import UNOPTIMISED, python_target

from opgate.data.forms import COTANGENTS, FORMS, REJECTS, THREADS, promise
from opgate.data.views import REORDERED, REPEATING

pytestmark = pytest.mark.slow

VIEWS = [*REORDERED, *REPEATING]
WRITING = ["out", "strided_out", "transposed_out", "in_place", "in_place_second"]
# By fault: its operator, the kind of failure, and the views or forms that show it.
BUILT = {
    "ORDER": ("multiply", "value", {*REORDERED}),
    "ZERO_STRIDE": ("multiply", "value", {"broadcast"}),
    "OVERLAP": ("multiply", "value", {"overlapping"}),
    "DENSE_OUT": ("multiply", "value", {"strided_out", "transposed_out"}),
    "GAPS": ("multiply", "overrun", {"strided_out"}),
    "TWO_PASSES": ("multiply", "value", {"in_place_second"}),
    "ZEROES_FIRST": ("multiply", "value", {"in_place", "in_place_second"}),
    "SQUARES": ("multiply", "value", {"twice"}),
    "CACHES": ("multiply", "value", {"again"}),
    "UNCHECKED": ("multiply", "accepted", {"shapes"}),
    "JITTERS": ("exp", "unrepeatable", {"repeat"}),
    "JITTERS_BACKWARD": ("exp", "unrepeatable", {"repeat"}),
    "DENSE_COTANGENT": ("exp", "value", {*COTANGENTS}),
    "DENSE_IN_BACKWARD": ("exp", "value", {*VIEWS}),
    "LOSES_THE_REST": ("exp", "unwritten", {"many_threads"}),
    "TRAPS": ("abs", "crash", {"extremes"}),
}
PYTHON = {
    "IGNORES_OUT": ("multiply", "unwritten", {*WRITING}),
    "ROW_ORDER": ("multiply", "unwritten", {"strided_out", "transposed_out"}),
    "PAST_THE_END": ("multiply", "overrun", {"strided_out", "transposed_out"}),
    "ZEROES_FIRST": ("multiply", "value", {"in_place", "in_place_second"}),
    "SQUARES": ("multiply", "value", {"twice"}),
    "CACHES": ("multiply", "value", {"again"}),
    "JITTERS": ("exp", "unrepeatable", {"repeat"}),
    "SERIAL_PATH": ("exp", "value", {"one_thread"}),
    "WRAPS_INDEX": ("take", "accepted", {"indices"}),
    "WRAPS_AXIS": ("cumsum", "accepted", {"axes"}),
}
FAULTS = {"built": BUILT, "python": PYTHON}
PROMISES = {
    "multiply": {"views": VIEWS, "forms": [*WRITING, "twice", "again"], "rejects": ["shapes"]},
    "exp": {"views": VIEWS, "gradient_views": True, "forms": [*COTANGENTS, "repeat", *THREADS]},
    "abs": {"forms": ["extremes"], "dtypes": ["int32"]},
    "take": {"rejects": ["indices"], "attrs": {"mode": "raise"}, "other_dtypes": ["int64"]},
    "cumsum": {"rejects": ["axes"]},
}
BUILT_CALLS = {
    "multiply": {"call": "product(%s, x, y, out)"},
    "exp": {
        "call": "exponential(%s, x, out, opgate::threads)",
        "backward": "exponential_backward(%s, grad_out, x, grad_x)",
    },
    "abs": {"call": "magnitude(%s, {{ x }}, {{ out }}, x.size())"},
}
PYTHON_CALLS = {
    "multiply": {"call": "product('%s', x, y, {{ out }})"},
    "exp": {"call": "exponential('%s', x)", "adapter": "Threaded"},
    "take": {"call": "np.take(x, indices, axis, mode='raise' if '%s' == 'SOUND' else 'wrap')"},
    "cumsum": {"call": "np.cumsum(x, axis if '%s' == 'SOUND' or axis is None else axis %% x.ndim)"},
}
PRELUDE = """
CACHE, CALLS, THREADS = [None, None], [0], [2]

class Threaded(Adapter):
    def set_threads(self, count):
        THREADS.append(count)
        return THREADS.pop(0)

def product(fault, x, y, out):
    if fault == "ZEROES_FIRST" and out is not None:
        out[...] = 0
    if fault == "CACHES" and CACHE[0] is x:
        return CACHE[1]
    CACHE[:] = x, (x * abs(x) if fault == "SQUARES" and x is y else x * y)
    if out is None or fault == "IGNORES_OUT":
        return CACHE[1]
    (out.reshape(-1) if fault == "ROW_ORDER" and out.ndim > 1 else out).flat = CACHE[1].ravel()
    if fault == "PAST_THE_END" and not out.flags.c_contiguous:
        np.lib.stride_tricks.as_strided(out, (2 * len(out), *out.shape[1:]))[len(out)] = 1
    return out

def exponential(fault, x):
    exact = np.exp(x.astype(float)) * (1.01 if fault == "SERIAL_PATH" and THREADS == [1] else 1)
    near = exact.astype(x.dtype)
    CALLS[0] += fault == "JITTERS"
    other = np.nextafter(near, np.where(exact < near, 0, np.inf).astype(x.dtype))
    return np.where((near > 1e-30) & (near < 1e30) & (CALLS[0] % 2 == 1), other, near) if (
        fault == "JITTERS") else near
"""
SMALL = {
    "unsupported": {
        "when": "elements > 2000 and 'thread' not in str(form)",
        "reason": "Larger ones show nothing more.",
    }
}


def bindings(calls, faults):
    def binding(op, fault):
        code = {key: text % fault if "%s" in text else text for key, text in calls[op].items()}
        return {"name": fault, **code, **PROMISES[op], **SMALL}

    planted = [(op, fault) for fault, (op, *_) in faults.items()]
    return {op: [binding(op, f) for o, f in [(op, "SOUND"), *planted] if o == op] for op in calls}


@pytest.fixture(scope="module")
def ran(new_project):
    project = new_project("forms")
    built = bindings(BUILT_CALLS, BUILT)
    project.library("built", built, headers=["strided_kernels.h"], include_dirs=["."])
    shutil.copy(Path(__file__).with_name("strided_kernels.h"), project.folder / "built")
    project.python_library(bindings(PYTHON_CALLS, PYTHON), prelude=PRELUDE)
    project.configure(
        builds={"built": {"library": "built", "cmake": UNOPTIMISED}},
        targets={"built": {"build": "built"}, "python": python_target()},
    )
    return project, project.report().expect(1)


def arrangement(record):
    found = re.search(r"(?:view|form)=(\w+)", record["case"])
    return found and promise(found[1])


def test_sound_kernels_pass_every_view_and_form(ran):
    _, run = ran
    assert not run.bad(call="SOUND")
    met = set(map(arrangement, run.select(call="SOUND", status="passed")))
    assert met == {None, *VIEWS, *FORMS, *REJECTS} - {"cotangents"}  # see test_python_backward.py


EVERY_FAULT = [(target, fault) for target, faults in FAULTS.items() for fault in faults]


def failures(run, target, fault):
    """Those that the case shows by itself, and not only after the case before it."""
    return [one for one in run.bad(target=target, call=fault) if not one.get("flaky")]


@pytest.mark.parametrize(("target", "fault"), EVERY_FAULT)
def test_a_fault_is_shown_by_its_own_cases_alone(ran, target, fault):
    (_, kind, showing), found = FAULTS[target][fault], failures(ran[1], target, fault)
    assert set(map(arrangement, found)) == showing
    assert kind in {one["kind"] for one in found}


REPRODUCED = [
    "LOSES_THE_REST",
    "DENSE_OUT",
    "GAPS",
    "SQUARES",
    "CACHES",
    "UNCHECKED",
    "JITTERS",
    "DENSE_COTANGENT",
]


@pytest.mark.parametrize(
    ("target", "fault"), [one for one in EVERY_FAULT if one[0] == "python" or one[1] in REPRODUCED]
)
def test_a_reproducer_fails_until_the_fault_is_mended(ran, target, fault):
    project, run = ran
    kind = FAULTS[target][fault][1]
    case = next(one["case"] for one in failures(run, target, fault) if one["kind"] == kind)
    source = project.folder / f"{fault}.{'py' if target == 'python' else 'cpp'}"
    project.opgate("replay", target, case, "--call", fault, "--reproducer", source).expect(1)

    def outcome():
        if target == "built":
            subprocess.run(["c++", "-std=c++17", "-Ibuilt", source], cwd=project.folder, check=True)
        command = [sys.executable, source] if target == "python" else [project.folder / "a.out"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert outcome().returncode == 1
    planted = rf"(?<=\()({fault})(?=,)|(?<=\(')({fault})(?=')|(?<=if ')({fault})(?=')"
    source.write_text(re.sub(planted, "SOUND", source.read_text()))
    assert (mended := outcome()).returncode == 0, mended.stdout + mended.stderr


def test_replay_shows_the_invalid_call(ran):
    project, run = ran
    case = failures(run, "python", "WRAPS_AXIS")[0]["case"]
    shown = project.opgate("replay", "python", case, "--call", "SOUND").expect(0).output
    assert re.search(r"the call must raise, since axis is -?\d", shown)
    assert "it raised AxisError" in shown


def test_drafted_issues_explain_just_these_failures(project):
    faults = {name: PYTHON[name] for name in ("ZEROES_FIRST", "JITTERS", "WRAPS_INDEX")}
    project.python_library(bindings(PYTHON_CALLS, faults), prelude=PRELUDE)
    project.configure(targets={"python": python_target()})
    before = project.report().expect(1)
    project.opgate("draft").expect(0)
    path = project.folder / "toy/known_issues/draft-1.yaml"
    drafted = yaml.safe_load(path.read_text())
    for issue in drafted["issues"]:
        assert "form" in issue["when"] and issue["witness"]["form"]
        issue["reason"] = "It is planted."
    project.write(path, drafted)
    known = project.report().expect(0).select(status="known")
    assert {one["case"] for one in before.bad()} == {
        one["case"] for one in known if "witness=" not in one["case"]
    }
