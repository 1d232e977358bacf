"""The records are the same on a host whose `long double` is float64, such as Windows."""

import numpy as np
import pytest
from harness import UNOPTIMISED, python_target

pytestmark = pytest.mark.slow

# Every Python that the run starts imports this.
NARROWING = """
import numpy
numpy.longdouble = numpy.float64
"""
TWO_OFF = "np.nextafter(np.nextafter(x + y, np.inf), np.inf)"


def narrowed(project, *settings):
    folder = project.write("host/sitecustomize.py", NARROWING).parent
    path = f"{project.environment()['PYTHONPATH']}:{folder}"
    command = project.command("report", *settings)
    return project.run(*command, PYTHONPATH=path)


def test_the_native_library_s_records_are_unchanged(project):
    builds = {"host": {"library": "native", "cmake": UNOPTIMISED}}
    ops = [
        "add",
        "subtract",
        "multiply",
        "divide",
        "power",
        "sqrt",
        "rsqrt",
        "reciprocal",
        "exp",
        "log",
        "cast",
        "argmax",
    ]
    project.configure(
        builds=builds, targets={"native": {"build": "host"}}, ops=ops, dtypes="float64, int64"
    )
    usual = project.report().expect(0)
    other = narrowed(project).expect(0)
    assert other.verified == usual.verified
    assert np.count_nonzero([one.get("error_ratio") for one in usual.records]) > 100
    assert [one | {"seconds": 0} for one in other.records] == [
        one | {"seconds": 0} for one in usual.records
    ]


def test_a_sum_that_is_two_ulps_off_fails(project):
    calls = [{"name": "right", "call": "x + y"}, {"name": "off", "call": TWO_OFF}]
    project.python_library({"add": calls}, dtypes=["float64"])
    project.configure(targets={"toy": python_target()})
    run = narrowed(project).expect(1)
    assert not run.bad(call="right")
    ordinary = [one for one in run.select(call="off") if one["case"].endswith(",normal]")]
    sized = [one for one in ordinary if one["status"] != "skipped" and "0" not in one["case"]]
    assert sized and {one["status"] for one in sized} == {"failed"}
