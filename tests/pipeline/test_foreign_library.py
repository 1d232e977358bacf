"""The binding format, on a C library that is not ours, in folders with awkward names."""

import pytest
from harness import UNOPTIMISED, Project

pytestmark = pytest.mark.slow

BINDINGS = """\
format: 1
headers: [math.h]
link: [m]
defaults: {dtypes: [float32]}
operators:
  exp: |
    for (int64_t i = 0; i < {{ x.size }}; ++i) {{ out }}[i] = expf({{ x }}[i]);
  power:
    call: |
      for (int64_t i = 0; i < {{ out.size }}; ++i) {{ out }}[i] = powf({{ x }}[i], {{ y }}[i]);
    unsupported: {when: x.shape != y.shape, reason: libm does not broadcast}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("foreign") / "Zoë's files", tmp_path_factory.getbasetemp()
    )
    project.write("system libm/bindings.yaml", BINDINGS)
    project.configure(
        outdir="my results",
        builds={"libm": {"library": "system libm", "cmake": UNOPTIMISED}},
        targets={"libm": {"build": "libm"}},
    )
    project.results = project.folder / "my results"
    return project.opgate("run").expect(0)


@pytest.mark.parametrize("call", ["expf", "powf"])
def test_libm_is_verified(run, call):
    passed = run.select(call=call, status="passed")
    assert len(passed) > 10
    assert 0 < max(record.get("error_ratio", 0) for record in passed) <= 1


def test_the_report_says_which_libm_and_what_was_left_out(run):
    assert any(name.startswith("libm.") for name in run.target("libm")["loaded"])
    assert "libm does not broadcast" in {one["message"] for one in run.select(status="skipped")}
    assert "log" in run.target("libm")["unbound"]
