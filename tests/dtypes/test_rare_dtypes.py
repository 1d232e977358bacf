"""Wide unsigned integers and 8-bit floats: sound kernels pass, and faults of their own fail."""

import pytest
from harness import UNOPTIMISED, python_target

pytestmark = pytest.mark.slow

UNSIGNED, FLOAT8 = ["uint16", "uint32", "uint64"], ["float8_e4m3fn", "float8_e5m2"]
PRELUDE = """
import ml_dtypes
np.seterr(all="ignore")

def wide(function, *tensors):
    if tensors[0].dtype.kind == "u":
        return function(*tensors)
    return np.asarray(function(*(x.astype("float32") for x in tensors))).astype(tensors[0].dtype)

def signed(x):
    return x.view(x.dtype.str.replace("u", "i"))

def truncated(x, dtype):
    near = np.asarray(x.astype(dtype))
    over = abs(near.astype("float32")) > abs(x)
    return np.asarray(near.view("uint8") - over).view(dtype)

def saturated(x, dtype):
    largest = float(ml_dtypes.finfo(dtype).max)
    return np.asarray(np.clip(x, -largest, largest)).astype(dtype)
"""


def cast(call):
    return {"call": call, "dtypes": ["float32"], "other_dtypes": FLOAT8}


SOUND = {
    "add, multiply, maximum": "wide(np.{{ op }}, {{ x }}, {{ y }})",
    "less": "{{ x }} < {{ y }}",
    "exp, sqrt": {"call": "wide(np.{{ op }}, {{ x }})", "dtypes": FLOAT8},
    "sum": {
        "call": "wide(lambda x: np.sum(x, axis, x.dtype, keepdims=keepdims), {{ x }})",
    },
    "copy": {"call": "{{ x }}.copy()", "views": ["strided", "transposed"]},
    "full": "np.full(shape, value).astype('{{ T }}')",
    "cast": [
        cast("{{ x }}.astype('{{ U }}')"),
        cast("saturated({{ x }}, '{{ U }}')"),
        {"call": "np.array({{ x }}, '{{ U }}')", "dtypes": FLOAT8, "other_dtypes": ["float32"]},
    ],
}
FAULTY = {
    "less": {"call": "signed({{ x }}) < signed({{ y }})", "dtypes": UNSIGNED},
    "add": {"call": "({{ x }} * 1.0 + {{ y }}).astype('uint64')", "dtypes": ["uint64"]},
    "cast": cast("truncated({{ x }}, '{{ U }}')"),
    "exp": {"call": "wide(lambda x: np.exp2(x * 1.25), {{ x }})", "dtypes": FLOAT8},
    "copy": {"call": "wide(np.nan_to_num, {{ x }})", "dtypes": FLOAT8},
}


def by_dtype(records):
    names = UNSIGNED + FLOAT8
    return {(one["op"], name) for one in records for name in names if name in one["case"]}


def run(project, calls):
    project.python_library(calls, prelude=PRELUDE, dtypes=UNSIGNED + FLOAT8)
    project.configure(targets={"toy": python_target()})
    return project.report()


def test_sound_kernels_pass_and_a_cast_may_saturate_or_not(project):
    passed = by_dtype(run(project, SOUND).expect(0).select(status="passed"))
    ops = "add", "multiply", "maximum", "less", "sum", "copy", "full"
    assert passed >= {(op, name) for op in ops for name in UNSIGNED + FLOAT8}
    assert project.fuzz("fuzz_examples=30").expect(0).summary["totals"]["passed"]


def test_each_fault_fails_in_each_of_its_dtypes(project):
    assert by_dtype(run(project, FAULTY).expect(1).bad()) == {
        ("add", "uint64"),
        *(("less", name) for name in UNSIGNED),
        *((op, name) for op in ("cast", "exp", "copy") for name in FLOAT8),
    }


@pytest.mark.parametrize("name", UNSIGNED + FLOAT8)
def test_a_c_kernel_that_leaves_an_element_unwritten_fails_and_has_a_reproducer(project, name):
    each = "for (int64_t i = 0; i < {{ x.size }} - FAULT; ++i) {{ out }}[i] = {{ x }}[i]"
    project.library("cpp", {"copy": each}, dtypes=[name])
    build = {"library": "cpp", "cmake": UNOPTIMISED, "cxxflags": "-DFAULT=1"}
    project.configure(builds={"cpp": build}, targets={"cpp": {"build": "cpp"}})
    case = project.report().expect(1).bad()[-1]["case"]
    project.opgate("replay", "cpp", case, "--reproducer", "repro.cpp").expect(1)
    for fault in (0, 1):
        project.run("c++", "-std=c++17", f"-DFAULT={fault}", "repro.cpp").expect(0)
        project.run("./a.out").expect(fault)
