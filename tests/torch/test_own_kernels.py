"""A user's kernels on torch tensors, by docs/kernels.md and by `opgate init`."""

import re
import shutil
from pathlib import Path

import pytest
from following import blocks, follow, shows
from harness import ROOT, TORCH_PYTHON, need, replace_once

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/kernels.md").read_text()
KERNEL = Path(__file__).with_name("my_attention.py")


@pytest.fixture(autouse=True, scope="module")
def _pytorch():
    need(str(TORCH_PYTHON))


def checks(records):
    return {one["check"] for one in records}


def test_the_page_alone_verifies_an_attention_kernel(project):
    written = dict(re.findall(r"(?s)```yaml\n# (\S+)\n(.*?)```", PAGE))
    assert written.keys() == {"config.yaml", "bindings.yaml"}
    assert sum(len(text.splitlines()) for text in written.values()) < 15
    (project.folder / ".venv").symlink_to(TORCH_PYTHON.parents[1])
    kernel = Path(shutil.copy(KERNEL, project.folder))
    command = ["opgate", "run"]

    passed = follow("docs/kernels.md", project)["opgate run"].select(status="passed")
    for dtype in ("float16", "bfloat16", "float32"):
        own = [one for one in passed if f"[{dtype}" in one["case"]]
        assert len(own) > 50 and checks(own) == {"forward", "gradient"}
    assert not project.run(*command).expect(0).verified

    # Only the kernel's file changes from here on.
    replace_once(kernel, "(heads, -1)).sum(2)", "(-1, heads)).sum(1)")
    assert checks(project.run(*command).expect(1).bad()) == {"gradient"}
    shutil.copy(KERNEL, kernel)
    replace_once(
        kernel, "_weights(q, k, causal).to", "_weights(q, k, causal and q.shape[2] < 65).to"
    )
    bad = project.run(*command, "--config", "dtypes=float16").expect(1).bad()
    assert checks(bad) == {"forward"} and all("causal=True" in one["case"] for one in bad)

    project.opgate("replay", "mine", bad[0]["case"], "--reproducer", "r.py").expect(1)
    assert "should be" in project.run(TORCH_PYTHON, "r.py").expect(1).output


NARROW = """
import torch, torch.nn.functional as F
from my_attention import attention as whole

class Dropped(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, gradient: None)

def places_first(q, k, v, causal):
    return whole(*(x.transpose(1, 2) for x in (q, k, v)), causal).transpose(1, 2)

def ungrouped(q, k, v, causal):
    assert q.shape[1] == k.shape[1]
    return whole(q, k, v, causal)

def aligned_at_the_end(q, k, v, causal):
    seen = torch.ones(q.shape[2], k.shape[2]).tril(k.shape[2] - q.shape[2]).bool() | (not causal)
    wide = (x.float() for x in (q, k, v))
    return F.scaled_dot_product_attention(*wide, seen, enable_gqa=True).to(q.dtype)

def pair(q, k, v, causal):
    return whole(q, k, v, causal), q.sum(-1)

def named(q, k, v, causal):
    return {"out": whole(q, k, v, causal)}

def no_gradient(q, k, v, causal):
    return whole(q, Dropped.apply(k), v, causal)

def no_backward(q, k, v, causal):
    return whole(q, k, v, causal).detach()
"""

# A kernel, what it is told if it is bound as the page's first is, and the page's row for it.
MISFITS = [
    ("places_first", "as if axes 1 and 2 of each tensor were swapped", "Takes (batch, places"),
    ("ungrouped", "(at narrow.py:13: assert q.shape[1] == k.shape[1])", "Has no grouped heads"),
    ("aligned_at_the_end", "values wrong", "Aligns a causal mask"),
    ("pair", "2 outputs, should be 1: the call must give just out", "Returns the log-sum-exp"),
    ("named", "the call gave dict in place of a tensor", None),
    ("no_gradient", "as if grad_k were never computed", None),
    ("no_backward", "needs `gradients: false`", "Has no backward pass"),
]


def by_the_page(kernel, row):
    cell = re.search(rf"(?m)^\| {re.escape(row)}.* \| `(.*)` \|$", PAGE)[1]
    binding = {"name": f"{kernel}_mended", "call": f"{kernel}(q, k, v, causal)"}
    if cell.startswith("attention("):
        return binding | {"call": cell.replace("attention", kernel)}
    if ": " in cell:
        return binding | dict([cell.split(": ")])
    return binding | {"unsupported": {"when": cell, "reason": "The kernel takes no more."}}


@pytest.fixture(scope="module")
def misfits(new_project):
    project = new_project()
    shutil.copy(KERNEL, project.write("mine/narrow.py", NARROW).parent)
    calls = [f"{kernel}(q, k, v, causal)" for kernel, *_ in MISFITS]
    calls += [by_the_page(kernel, row) for kernel, _, row in MISFITS if row]
    few = {"when": "q.shape[:2] != (2, 4)", "reason": "One shape shows it."}
    keys = {"framework": "torch", "prelude": "from narrow import *", "fork": True}
    project.library(
        "mine", {"attention": calls}, defaults={"dtypes": "float16", "unsupported": few}, **keys
    )
    project.configure(targets={"mine": {"library": "mine", "python": str(TORCH_PYTHON)}})
    return project.report().expect(1)


@pytest.mark.parametrize(("kernel", "message", "row"), MISFITS)
def test_a_kernel_that_does_not_fit_is_told_why_and_the_page_mends_it(
    misfits, kernel, message, row
):
    assert any(message in one["message"] for one in misfits.bad(call=kernel))
    if row:
        assert misfits.statuses(call=f"{kernel}_mended") == {"passed"}


def test_the_starter_project_is_green(project):
    project.opgate("init", "--kind", "torch").expect(0)
    # As its comment offers, to spare the download.
    given = f"{{library: mylib, python: {TORCH_PYTHON}}}"
    replace_once(project.folder / "config.yaml", "{library: mylib}", given)
    passed = project.opgate("run").expect(0).select(status="passed")
    assert {(one["op"], one["check"]) for one in passed} == {
        (op, check) for op in ("rms_norm", "swiglu") for check in ("forward", "gradient")
    }


AGAINST_ASSERT_CLOSE = """
for shape in [(1, 8), (64, 4096), (3, 1025)]:
    x, weight = torch.randn(shape).bfloat16(), torch.randn(shape[-1]).bfloat16()
    want = F.rms_norm(x.double(), shape[-1:], weight.double(), 1e-5).bfloat16()
    torch.testing.assert_close(rms_norm(x, weight, 1e-5), want)
"""


def test_the_readmes_failure_is_real_and_assert_close_misses_it(project):
    shown = dict(blocks("README.md"))
    kernel = f"import torch, torch.nn.functional as F\ntorch.manual_seed(0)\n{shown['python']}"
    project.run(TORCH_PYTHON, "-c", kernel + AGAINST_ASSERT_CLOSE).expect(0)
    binding = {"call": "rms_norm(x, weight, eps)", "gradients": False}
    project.library("mine", {"rms_norm": binding}, ["bfloat16"], framework="torch", prelude=kernel)
    project.configure(targets={"mine": {"library": "mine", "python": str(TORCH_PYTHON)}})
    done = project.opgate("run").expect(1)
    assert shows(done.output, shown["text"]), done.output
