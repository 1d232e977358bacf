"""PyTorch under torch.compile: a slice of its operators, and proof that compiled code is judged."""

import pytest
from harness import TORCH_PYTHON, need

pytestmark = pytest.mark.slow

MODES = {"static_shapes", "dynamic_shapes"}


def target(library, **keys):
    need(str(TORCH_PYTHON))
    return {"library": library, "python": str(TORCH_PYTHON), **keys}


@pytest.fixture(scope="module")
def shipped(new_project):
    project = new_project("compiled")
    compiled = target("torch", options={"compile": "inductor"})
    project.configure(targets={"eager": target("torch"), "compiled": compiled})
    return project, project.report("ops=exp,expm1,mod").expect(0)


def test_operators_pass_forward_and_backward_with_static_and_dynamic_shapes(shipped):
    passed = shipped[1].select(target="compiled", status="passed")
    assert shipped[1].target("compiled")["facts"]["compile"] == "inductor"
    assert {one["op"] for one in passed} == {"exp", "expm1", "mod"}
    kinds = {(one["mode"], one["check"]) for one in passed}
    assert kinds >= {(mode, check) for mode in MODES for check in ("forward", "gradient")}


def test_an_eager_target_beside_it_keeps_its_cases_and_its_mode(shipped):
    eager = shipped[1].select(target="eager")
    assert {one["mode"] for one in eager} == {"default"}
    assert len(eager) > 10 * len(shipped[1].select(target="compiled"))
    assert not any("compiled" in name for one in eager for name in one.get("issues", ()))


def test_a_defect_of_inductor_gets_a_reproducer_of_a_few_lines(shipped):
    project, run = shipped
    known = run.select(target="compiled", op="expm1", status="known")
    assert {name for one in known for name in one["issues"]} == {
        "compiled-expm1-subtracts-one-from-exp",
        "expm1-gradient-loses-the-lower-tail",
    }
    case = "expm1[witness=compiled-expm1-subtracts-one-from-exp]"
    project.opgate("replay", "compiled", case, "--reproducer", "r.py")
    text = (project.folder / "r.py").read_text()
    assert len(text.splitlines()) < 30 and "torch.compile(f" in text
    # It may use the kernels that the run has made, which spares it half a minute.
    (cache,) = project.results.glob("work/targets/compiled/scratch/cache/*")
    kept = {"TMPDIR": str(cache), "TORCHINDUCTOR_CACHE_DIR": str(cache / "kernels")}
    assert "AssertionError" in project.run(TORCH_PYTHON, "r.py", **kept).expect(1).output
    project.run(TORCH_PYTHON, "r.py", TORCHDYNAMO_DISABLE="1").expect(0)


def test_a_gradient_gets_one_too(shipped):
    project = shipped[0]
    case = "gammaln[witness=lgamma-gradient-loses-digits-above-a-pole]"
    project.opgate("replay", "eager", case, "--reproducer", "g.py")
    text = (project.folder / "g.py").read_text()
    assert len(text.splitlines()) < 20
    assert "AssertionError" in project.run(TORCH_PYTHON, "g.py").expect(1).output
    project.write("g.py", text.replace("torch.lgamma(x", "(lambda x, out: mended(x))(x"))
    project.write("g.py", MENDED + (project.folder / "g.py").read_text())
    project.run(TORCH_PYTHON, "g.py").expect(0)


MENDED = "def mended(x):\n    return (x + 2).lgamma() - (x * (x + 1)).abs().log()\n"

# A backend with faults of its own. It makes no kernels, so these cases take no time.
PLANTED = """
from torch._dynamo.backends.common import aot_autograd

def swapping(old, new):
    def compiler(graph, examples):
        for node in graph.graph.find_nodes(op="call_function", target=old):
            node.target = new
        graph.recompile()
        return graph
    return compiler

aten = torch.ops.aten
faulty = aot_autograd(
    fw_compiler=swapping(aten.tan.default, aten.tanh.default),
    bw_compiler=swapping(aten.cosh.default, aten.cos.default),
)
torch._dynamo.register_backend(lambda *args: faulty(*args), name="faulty")

class Bypassing(Eager):
    def call(self, function, tensors, attrs, mode):
        return function(*tensors, **attrs)

def with_a_break(x):
    torch._dynamo.graph_break()
    return x.exp()
"""
CALLS = {
    "tan, sinh, arctan": "torch.{{ op }}({{ x }})",
    "exp": "with_a_break({{ x }})",
    "log": {"call": "torch.log({{ x }})", "adapter": "Bypassing"},
}


@pytest.fixture(scope="module")
def planted(new_project):
    project = new_project()
    project.library("mine", CALLS, framework="torch", prelude=PLANTED)
    project.configure(targets={"mine": target("mine", options={"compile": "faulty"})})
    return project, project.report().expect(1)


def test_faults_of_the_compiler_alone_are_caught_in_the_pass_that_has_them(planted):
    run = planted[1]
    assert run.statuses(op="arctan") == {"passed"}
    assert "forward" in {one["check"] for one in run.bad(op="tan")}
    assert {one["check"] for one in run.bad(op="sinh")} == {"gradient"}


def test_what_runs_in_eager_mode_is_not_checked(planted):
    reasons = planted[1].target("mine")["not_checked"]
    assert reasons.keys() == {"exp", "log"}
    assert "would leave it to eager mode" in reasons["exp"]
    assert reasons["log"] == "no compiled code ran"


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        (
            {"options": {"compile": "faulty"}, "env": {"TORCHDYNAMO_DISABLE": "1"}},
            "ran no compiled",
        ),
        ({"options": {"compile": "inducter"}}, "a backend such as inductor"),
    ],
)
def test_a_target_that_cannot_compile_is_an_error(planted, keys, says):
    project = planted[0]
    project.configure(targets={"mine": target("mine", **keys)})
    assert says in project.report().expect(1).target("mine")["reason"]
