"""Runs for the report tests to show."""

import random

from opgate.results.picture import Picture
from opgate.results.record import Attempt, Record, Worst
from opgate.results.records import Records
from opgate.results.run import (
    BuildAttempt,
    BuildResult,
    Declaration,
    Definition,
    IssueResult,
    Run,
    TargetResult,
)

FAMILIES = {"exp": "unary", "log": "unary", "erf": "unary", "sum": "reduction", "max": "reduction"}
SUM_CASE = "sum[float16,3x4097,axis=-1,exact]"
SUM_MESSAGE = "1 of 3 values wrong; worst at [2]: got 14, want 16 (must be exact)"
AWKWARD = (
    "</script><!-- <img src=x onerror='window.injected=1'> \"q\" ]]> &amp; {{ 7*7 }} $(id) "
    "\x1b[31mred\x1b[0m \x1b]0;title\x07 \x00\x08\r\x9b \udc80 \ufffe \u202e é 😀"
)


def record(case="exp[float32,3]", status="passed", target="native", **fields):
    op = case.partition("[")[0]
    usual = {"op": op, "family": FAMILIES.get(op, "other"), "call": f"og_{op}", "mode": ""}
    return Record(target=target, case=case, check="forward", status=status, **usual | fields)


def target(name="native", records=(), **fields):
    usual = {"library": "native", "device": "cpu", "required": True, "state": "ran"}
    return TargetResult(name=name, records=Records.of(records), **usual | fields)


def run(*targets, **fields):
    usual = {"tier": "quick", "seed": 0, "operators": FAMILIES}
    return Run("0.1.0", "2030-01-02T03:04:05Z", targets=list(targets), **usual | fields)


def issue(name="sum-inf", stale=False):
    reason = "Kahan summation turns an infinity into NaN."
    return IssueResult(name, ["mx.nd.sum"], "nonfinite", "any(isinf(x))", reason, "[inf, 1]", stale)


def passes(name, *ops, **fields):
    return [
        record(f"{op}[float32,{size}]", target=name, error_ratio=size / 10, seconds=1e-3, **fields)
        for op in ops
        for size in range(1, 5)
    ]


def mixed():
    """A little of everything that a report can show."""
    crash = {"kind": "crash", "signal": "SIGSEGV", "stderr": "loading\nbad pointer in log_f32\n"}
    died = Attempt("error", "the worker died", **crash)
    worst = Worst("out", [2], "14", "16", "0", 1, 3)
    native = target(
        records=[
            *passes("native", "exp", "log", "sum", "max"),
            record(SUM_CASE, "failed", message=SUM_MESSAGE, kind="value", worst=worst),
            record("log[float64,0]", "error", message="the worker died", attempts=[died], **crash),
            record("exp[float16,7]", flaky=True, attempts=[died]),
        ],
        build=BuildResult(
            "gcc", "built", "", {"compiler": "g++ 12.2"}, [BuildAttempt(9, True, "logs/gcc.1.log")]
        ),
        facts={"processor": "x86-64"},
        loaded={"libnative.so": "ab" * 32},
        unbound=["erf"],
        verified=["exp", "sum"],
    )
    on_mxnet = {"target": "mxnet-1.9", "call": "mx.nd.sum", "mode": "hybridized"}
    mxnet = target(
        "mxnet-1.9",
        [
            *passes("mxnet-1.9", "exp", "log", "max"),
            record("sum[float32,2]", **on_mxnet),
            record("sum[float32,inf]", "known", message="got nan", issues=["sum-inf"], **on_mxnet),
            record("erf[*]", "skipped", "mxnet-1.9", message="no kernel on CPU", covers=40),
        ],
        library="mxnet",
        issues=[issue(), issue("mended", stale=True)],
        declarations=[Declaration("max", "mx.nd.max", "difference", "gives floats", "Its docs.")],
    )
    error = "exp.cc:3:9: error: expected ';'\n    3 | return x\n      |         ^"
    attempts = [BuildAttempt(2.5, False, f"logs/clang.{number}.log") for number in (1, 2)]
    clang = target(
        "clang",
        [record("exp[*]", "error", "clang", message="not built", kind="not_built", covers=5)],
        state="error",
        reason="build clang failed",
        build=BuildResult("clang", "error", error, {}, attempts),
    )
    cuda = target("cuda", state="not_run", required=False, reason="no nvcc; install CUDA")
    return run(
        native, mxnet, clang, cuda, selection=["ops=unary,sum"], replay_flags=["--seed", "3"]
    )


def awkward(text=AWKWARD):
    """A run with `text` wherever a user or a library has a say."""
    everywhere = {"op": text, "family": text, "call": text, "mode": text, "message": text}
    records = [
        record(
            text,
            status,
            text,
            worst=Worst(text, [0], text, text, text, 1, 1, where=text),
            picture=Picture(text, [8], ["90000000"], [], [], []),
            signal=text,
            stderr=text,
            issues=[text],
            attempts=[Attempt("error", text, "crash", text, text)],
            **everywhere,
        )
        for status in ("failed", "error", "known", "skipped")
    ]
    fields = {
        "library": text,
        "device": text,
        "reason": text,
        "facts": {text: text},
        "loaded": {text: text},
        "build": BuildResult(text, "error", text, {text: text}, [BuildAttempt(1, False, text)]),
        "issues": [IssueResult(text, [text] * 9, text, text, text, text, True)],
        "declarations": [Declaration(text, text, "precision", text, text)],
        "definitions": {text: Definition(text, [text], text, {"T": [text]}, text, [text])},
        "unbound": [text],
    }
    targets = [target(text, records, **fields), target(f"{text}2", state="error", **fields)]
    return run(*targets, operators={text: text}, tier=text, selection=[text], replay_flags=[text])


def large(operators, targets, cases, failing=0.01):
    """Random ratios and failures, which compress no better than real ones."""
    rng = random.Random(0)
    families = {f"op{number}": f"family{number // 20}" for number in range(operators)}
    ids = {
        op: [
            f"{op}[float{rng.choice((16, 32, 64))},{rng.randrange(99)}x{n},axis=-1,normal]"
            for n in range(cases)
        ]
        for op in families
    }

    def one(name, op, case):
        result = Record(name, op, families[op], f"lib.{op}", "eager", case, "forward", "passed")
        result.seconds = rng.random() / 1000
        if rng.random() >= failing:
            result.error_ratio = rng.random()
            result.resolution = float(f"{10 ** rng.uniform(-7, -2):.2g}")
            return result
        got, want, bound = (f"{rng.random():.9g}" for _ in range(3))
        at = rng.randrange(999)
        result.status, result.kind = "failed", "value"
        result.worst = Worst("out", [at], got, want, bound, 1, 999)
        result.message = f"1 of 999 values wrong; worst at [{at}]: got {got}, want {want} ± {bound}"
        return result

    names = [f"target{number}" for number in range(targets)]
    results = [target(n, [one(n, op, case) for op in ids for case in ids[op]]) for n in names]
    return run(*results, operators=families)
