"""Verify jobs and what they need. Each takes a shard of operators: an import can cost seconds."""

import math

from opgate import catalog
from opgate.cases import large
from opgate.config.plan import Plan, Target
from opgate.pipeline.order import Order
from opgate.render.cases import Rendered, read_index
from opgate.worker import budget

# Work is counted in small cases, at about a millisecond each.
_SHARD_WORK = 25_000
_SHARDS_PER_CORE = 3  # enough to even out the ends of a run
_ELEMENTS_PER_CASE = 10_000
_SLOWEST_CASE = 0.03  # seconds, under an emulator or with a costly reference
START_MINUTES = 15  # for a worker, or a toolchain's server

BASE_MB = large.BASE_MB
# A case's inputs and outputs are each held by the judge and the worker, and one is in transit.
_COPIES = 5

_NOTHING = Rendered("", "", 0, 0, 0)


def shards(order: Order, target: Target) -> dict[str, list[str]]:
    """Each shard's name and operators. They depend on the plan alone, so every job agrees."""
    index, found, work = read_index(order.layout), [list[str]()], 0.0
    works = {op: _work(index, target, op) for op in order.plan.ops_for(target)}
    # One job at a time can own a toolchain's server, so more would only wait.
    serial = bool(target.build and target.build.toolchain.service)
    size = max(_SHARD_WORK, sum(works.values()) / (_SHARDS_PER_CORE * order.parallel))
    # Larger tiers keep small shards, so that few jobs declare the memory of their largest case.
    size = size if order.plan.tier == "quick" else _SHARD_WORK
    for op, own in works.items():
        if found[-1] and work + own > size and not serial:
            found.append([])
            work = 0
        found[-1].append(op)
        work += own
    return {str(number): ops for number, ops in enumerate(found, 1)}


def _work(index: dict[str, Rendered], target: Target, op: str) -> float:
    rendered = index.get(op, _NOTHING)
    return (rendered.cases + rendered.elements / _ELEMENTS_PER_CASE) * ways(target, op)


def shard_ops(order: Order, target: Target, shard: str) -> list[str]:
    """A shard is a number, or the name of the one operator that a file target asks for."""
    return shards(order, target)[shard] if shard.isdigit() else [shard]


def fuzz_shards(order: Order, target: Target) -> dict[str, list[str]]:
    """Against the clock, all targets search at once, each on its share of the cores."""
    ops, plan = order.plan.ops_for(target), order.plan
    count = order.cores // len(plan.only) if plan.fuzzing.seconds else order.cores
    if target.gpu is not None or (target.build and target.build.toolchain.service):
        count = 1
    count = min(max(count, 1), len(ops))
    return {str(number + 1): ops[number::count] for number in range(count)}


def fuzz_seconds(order: Order) -> float | None:
    """How long one job searches. With more targets than cores, they take turns."""
    seconds = order.plan.fuzzing.seconds
    return seconds and seconds / math.ceil(len(order.plan.only) / order.cores)


def ways(target: Target, op: str) -> int:
    return sum(len(binding.entry.modes) for binding in target.library.bindings[op])


def memory_mb(order: Order, ops: list[str]) -> int:
    if order.plan.tier == "large":
        needs = (
            large.memory_mb(op, one)
            for op in map(catalog.operator, ops)
            for one in op.large.values()
        )
        return max((one for one in needs if one <= order.plan.memory_mb), default=BASE_MB)
    index = read_index(order.layout)
    return BASE_MB + (_COPIES * max(index.get(op, _NOTHING).peak_bytes for op in ops) >> 20)


def minutes(order: Order, target: Target, ops: list[str]) -> int:
    index = read_index(order.layout)
    return _time_limit(target, ops, _SLOWEST_CASE * sum(_work(index, target, op) for op in ops))


def fuzz_minutes(order: Order, target: Target, shard: str) -> int:
    fuzzing, ops = order.plan.fuzzing, fuzz_shards(order, target)[shard]
    examples = len(ops) * ((fuzzing.examples or 0) + fuzzing.shrinks)
    return _time_limit(target, ops, (fuzz_seconds(order) or 0) + 10 * _SLOWEST_CASE * examples)


def _time_limit(target: Target, ops: list[str], seconds: float) -> int:
    """For a cluster, which kills a job at its limit. It leaves room for all the hangs allowed."""
    hangs = budget.most_timeouts(len(ops)) * target.timeout
    return START_MINUTES + math.ceil((seconds + hangs) / 60)


def cards(plan: Plan) -> dict[str, int]:
    return {f"card{one.gpu}": one.gpu for one in plan.targets.values() if one.gpu is not None}


def limits(plan: Plan, gpu_jobs: int | None) -> dict[str, int]:
    """What this machine has, for resources that `--resources` does not set.

    The cards share `gpu_jobs` evenly. By default, each takes one job at a time.
    """
    count = max(len(cards(plan)), 1)
    found = {"gpu": count, **dict.fromkeys(cards(plan), math.ceil((gpu_jobs or count) / count))}
    return found | {"mem_mb": plan.memory_mb}
