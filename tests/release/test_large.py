"""The `large` tier, on tensors that really are past 2^31 and 2^32 elements."""

import pytest
from harness import catalog, need, python_target

from opgate import machine
from opgate.checks.case_data import CaseData

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(machine.memory_mb() < 10_000, reason="needs 10 GiB of memory"),
]

ABS = """
const int8_t* from = {{ x }}; int8_t* to = {{ out }};
for (int64_t i = 0, n = {{ x.size }}; i < n; ++i) to[i] = std::abs(from[INDEX])"""
MAX = """
const int8_t* from = {{ x }}; int8_t best = -128;
for (int64_t i = 0, n = {{ x.size }}; i < n; ++i) best = std::max(best, from[INDEX]);
{{ out }}[0] = best"""


@pytest.fixture(scope="module")
def planted(new_project):
    need("g++")
    project = new_project()
    calls = {
        op: [
            {"name": "right", "call": code.replace("INDEX", "i")},
            {"name": "narrow", "call": code.replace("INDEX", index)},
        ]
        for op, code, index in (("abs", ABS, "i & INT32_MAX"), ("max", MAX, "uint32_t(i)"))
    }
    project.library("lib", calls, dtypes=["int8"])
    project.configure(builds={"b": {"library": "lib"}}, targets={"t": {"build": "b"}})
    return project, project.report("tier=large").expect(1)


def test_a_32_bit_index_is_caught_where_it_wraps(planted):
    _, done = planted
    assert done.statuses(call="right") == {"passed"} and len(done.select(call="right")) == 2
    wrong_abs, wrong_max = done.select(call="narrow")
    assert wrong_abs["worst"]["index"][0] >= 2**31 and wrong_abs["kind"] == "value"
    assert (wrong_max["case"], wrong_max["worst"]["want"]) == ("max[int8,4294967363,exact]", "9")


def test_a_case_that_cannot_fit_is_skipped_with_the_reason(planted):
    project, _ = planted
    done = project.snakemake("report", "--resources", "mem_mb=3000", "--config", "tier=large")
    right = done.expect(1).select(call="right")
    assert {one["status"] for one in right} == {"skipped"}
    assert "needs 7.0 GiB of memory, and the run has 2.9" in right[0]["message"]
    # Less memory mends nothing, so the failures that were seen with more still stand.
    assert done.statuses(call="narrow") == {"failed"}


def test_a_python_library_streams_too_and_may_decline_such_sizes(project):
    limit = {"when": "elements >= 2**31", "reason": "32-bit sizes"}
    calls = [{"call": "np.abs({{ x }})"}, {"call": "os.abort()", "unsupported": limit}]
    project.python_library({"abs": calls}, dtypes=["int8"])
    project.configure(targets={"toy": python_target()})
    done = project.report("tier=large").expect(0)
    assert [(one["status"], one["message"]) for one in done.records] == [
        ("passed", ""),
        ("skipped", "32-bit sizes"),
    ]


LARGE = {name: one for op in catalog.everything.values() for name, one in op.large.items()}


@pytest.mark.parametrize("large", LARGE.values(), ids=list(LARGE))
def test_each_case_is_large_and_no_wrapped_index_finds_the_same_data(large):
    data = CaseData.drawn(catalog.operator(large.case.op), large.case, 0)
    assert data.elements > 2**31 and catalog.case(large.case.id) == large.case
    x = data.inputs[0].reshape(-1)
    if "scattered" in large.roles:
        assert len(set(x)) == x.size and x.argmax() == x.size - 1
    else:
        for shift in (2**31 % x.size, 2**32 % x.size):
            assert (x[shift:] != x[:-shift]).mean() > 0.5
