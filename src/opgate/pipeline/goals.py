"""From the rules and files that the command line names to a checked request."""

import os
import uuid
from dataclasses import replace
from pathlib import Path

from opgate.collect import baseline
from opgate.config.layout import Layout
from opgate.config.plan import Plan
from opgate.errors import UserError, unknown
from opgate.pipeline.engine import Engine
from opgate.pipeline.request import RunRequest
from opgate.release.candidate import candidate

# Each rule that can be named, and the goal that it is a part of.
_RULES = {
    **{name: name for name in ("report", "rerun_failed", "fuzz", "bench", "release")},
    **{"fuzz_merge": "fuzz", "measure": "bench", "bundle": "release"},
}


def named(engine: Engine, outdir: Path) -> set[str]:
    """The goals. A file of ours stands for its goal, and any other rule or file needs `report`.

    Only an operator's file keeps its name. A receipt is the goal `prepare`.
    """
    rules, layout = {engine.rule_name(name): goal for name, goal in _RULES.items()}, Layout(outdir)
    folders = {
        layout.bench: "bench",
        layout.fuzz: "fuzz",
        layout.work / "fuzz-shards": "fuzz",
        layout.candidate: "release",
        layout.work / "shards": "report",
        layout.work / "ahead": "report",
        layout.work: "prepare",
    }

    def goal_of(name: str) -> str:
        path = Path(name).resolve()
        if path.parent.parent == outdir / "ops" and path.suffix == ".xml":
            return name
        inside = (goal for folder, goal in folders.items() if folder in path.parents)
        return rules.get(name) or next(inside, "report")

    return set(map(goal_of, engine.goals)) or {"report"}


def request_for(plan: Plan, engine: Engine) -> RunRequest:
    goals = named(engine, plan.outdir)
    wanted = tuple(_pair(plan, Path(one)) for one in sorted(goals) if one.endswith(".xml"))
    if releasing := "release" in goals:
        if len(goals) > 1:
            raise UserError("`release` starts from empty results, so it must be the only goal")
        plan = candidate(plan)
    plan = replace(plan, memory_mb=engine.limit("mem_mb") or plan.memory_mb)
    if reporting := bool(goals & {"report", "rerun_failed", "release"}):
        baseline.check(plan)
    if "bench" in goals:
        _check_bench(plan)
    cores = engine.jobs_at_once
    return RunRequest(
        plan,
        uuid.uuid4().hex[:12],
        rerun_failed="rerun_failed" in goals,
        afresh=engine.forces_all,
        force=releasing or engine.forces("verify"),
        wanted=wanted,
        reporting=reporting,
        fuzzing="fuzz" in goals,
        benching="bench" in goals,
        releasing=releasing,
        cores=cores,
        parallel=min(cores, os.cpu_count() or 1) if engine.is_local else cores,
        is_local=engine.is_local,
    )


def _check_bench(plan: Plan) -> None:
    from opgate.bench import run

    if plan.tier == "large":
        raise UserError("`bench` has sizes of its own, in `bench_shapes`; leave out tier=large")
    if plan.baseline:
        run.read(plan.baseline)
        if run.find(plan.baseline) == Layout(plan.outdir).bench / run.NAME:
            raise UserError("baseline: this run would overwrite it; copy it, or set `outdir`")


def _pair(plan: Plan, path: Path) -> tuple[str, str]:
    name, op = path.parent.name, path.stem
    if name not in plan.targets:
        raise UserError(unknown("target", name, plan.targets))
    target = plan.targets[name]
    target.operator(op)
    if op not in target.library.bindings or op not in target.ops:
        raise UserError(f"the target {name} has no binding for {op}")
    return name, op
