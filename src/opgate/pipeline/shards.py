"""Sharing a target's operators among jobs. A job takes many, since an import can cost seconds."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from opgate import files
from opgate.build.receipt import Receipt
from opgate.cases.matrix import largest_input
from opgate.config.plan import Plan, Target
from opgate.pipeline.request import RunRequest, Shards
from opgate.verify.fingerprints import Fingerprints
from opgate.worker.launch import has_service

# Work is counted in small cases, at about a millisecond each.
ELEMENTS_PER_CASE = 10_000
_SHARD_WORK = 25_000
_SHARDS_PER_CORE = 3  # enough to even out the ends of a run
# About how many cases one shape gets: in each dtype, if it is tiled, and if it is long.
_USUAL, _EXHAUSTIVE, _TILED, _LONG = 2, 8, 16, 3
_COMPILATION = 1500
_MOST_DTYPES = 12  # pairs of dtypes share their cases


def of_request(request: RunRequest, marks: Callable[[str], Fingerprints]) -> dict[str, Shards]:
    """A shard is named by its operators' fingerprints, as far as those are known before a build."""
    plan, found = request.plan, dict[str, list[list[str]]]()
    for name in plan.only if request.reporting else ():
        found[name] = _shared_out(request, plan.targets[name])
    for name, op in (one for one in request.wanted if not request.reports_on(*one)):
        found.setdefault(name, []).append([op])
    return {
        name: {files.digest([*map(marks(name).planned, ops)])[:12]: ops for ops in lists}
        for name, lists in found.items()
    }


def manifests(request: RunRequest, target: str, ops: Iterable[str]) -> list[Path]:
    """Of the shards that have these operators."""
    wanted, shards = set(ops), request.shards.get(target, {}).items()
    return [request.layout.manifest(target, name) for name, own in shards if wanted & {*own}]


def _shared_out(request: RunRequest, target: Target) -> list[list[str]]:
    works = {op: _work(request.plan, target, op) for op in request.plan.ops_for(target)}
    # One that could not run last time will most likely not run now, and one job can say so.
    unable = Receipt.read(request.layout.target(target.name)).state == "not_run"
    if works and (has_service(target) or unable):
        return [list(works)]
    size = max(_SHARD_WORK, sum(works.values()) / (_SHARDS_PER_CORE * request.parallel))
    # Larger tiers keep small shards, so that few jobs declare the memory of their largest case.
    size = size if request.plan.tier == "quick" else _SHARD_WORK
    found, work = list[list[str]](), math.inf
    for op, more in works.items():
        if work + more > size:
            found.append([])
            work = 0
        found[-1].append(op)
        work += more
    return found


def _work(plan: Plan, target: Target, name: str) -> float:
    """An estimate, since the jobs are chosen before any case is."""
    op, matrix, bindings = (
        target.operator(name),
        target.matrices[name],
        target.library.bindings[name],
    )
    if plan.tier == "large":
        return len(op.large)
    if matrix.compiled:
        return _COMPILATION * op.compilations * len(bindings)
    dtypes = min(max(len(one.bodies) for one in bindings), _MOST_DTYPES)
    counts = [
        (dtypes * (_EXHAUSTIVE if op.exhaustive else _USUAL), map(math.prod, matrix.shapes)),
        (_TILED, map(math.prod, matrix.tiled)),
        (_LONG, map(math.prod, matrix.long)),
        (_USUAL * (plan.tier == "full"), (largest_input(call) for _, call in op.model_sizes)),
    ]
    work = sum(count * (1 + size / ELEMENTS_PER_CASE) for count, sizes in counts for size in sizes)
    return work * call_modes(target, name)


def call_modes(target: Target, op: str) -> int:
    return sum(len(binding.entry.modes) for binding in target.library.bindings[op])


def for_fuzzing(request: RunRequest, target: Target) -> dict[str, Sequence[str]]:
    """Against the clock, all targets search at once, each on its share of the cores."""
    ops, plan = request.plan.ops_for(target), request.plan
    count = request.cores // len(plan.only) if plan.fuzzing.seconds else request.cores
    if target.gpu is not None or has_service(target):
        count = 1
    count = min(max(count, 1), len(ops))
    return {str(number + 1): ops[number::count] for number in range(count)}


def fuzz_manifests(request: RunRequest, target: str) -> list[Path]:
    names = for_fuzzing(request, request.plan.targets[target])
    return [request.layout.fuzz_manifest(target, name) for name in names]


def fuzz_seconds(request: RunRequest) -> float | None:
    """How long one job searches. With more targets than cores, they take turns."""
    seconds = request.plan.fuzzing.seconds
    return seconds and seconds / math.ceil(len(request.plan.only) / request.cores)
