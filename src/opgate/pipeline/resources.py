"""The memory, time and cards that jobs declare. Snakemake asks again when a job is ready."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opgate.cases import large
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.pipeline import shards
from opgate.pipeline.request import RunRequest
from opgate.render.cases import Rendered, read_index
from opgate.worker import budget

_SLOWEST_CASE = 0.03  # seconds, under an emulator or with a costly reference
# A case's inputs and outputs are each held by the judge and the worker, and one is in transit.
_COPIES = 5
_NOTHING = Rendered("", "", 0, 0, 0)


class Resources:
    """Its methods take a job's wildcards."""

    BASE_MB = large.BASE_MB
    START_MINUTES = 15  # for a worker, or a toolchain's server

    def __init__(self, request: Callable[[], RunRequest], cards: Mapping[str, int]) -> None:
        self._request, self._cards = request, cards

    def memory_mb(self, wildcards: Any) -> int:
        return memory_mb(self._request().plan, self._target(wildcards), self._ops(wildcards))

    def all_memory_mb(self, wildcards: Any) -> int:
        return self._request().plan.memory_mb

    def minutes(self, wildcards: Any) -> int:
        index, target = read_index(self._request().layout), self._target(wildcards)
        rendered = {op: index.get(op, _NOTHING) for op in self._ops(wildcards)}
        work = sum(
            (one.cases + one.elements / shards.ELEMENTS_PER_CASE) * shards.call_modes(target, op)
            for op, one in rendered.items()
        )
        return self._time_limit(target, len(rendered), _SLOWEST_CASE * work)

    def fuzz_minutes(self, wildcards: Any) -> int:
        request, target = self._request(), self._target(wildcards)
        fuzzing, ops = (
            request.plan.fuzzing,
            len(shards.for_fuzzing(request, target)[wildcards.shard]),
        )
        examples = ops * ((fuzzing.examples or 0) + fuzzing.shrinks)
        seconds = (shards.fuzz_seconds(request) or 0) + 10 * _SLOWEST_CASE * examples
        return self._time_limit(target, ops, seconds)

    def gpus(self, wildcards: Any) -> int:
        return int(self._target(wildcards).gpu is not None)

    def gpus_of_environment(self, wildcards: Any) -> int:
        """One that is for a GPU is made only where there is one."""
        return int(self._request().plan.environments[wildcards.environment].gpu is not None)

    def gpus_of_all(self, wildcards: Any) -> int:
        plan = self._request().plan
        return len({plan.targets[name].gpu for name in plan.only} - {None})

    def cards(self) -> dict[str, Callable[[Any], int]]:
        """A resource for each card, beside `gpu`, which counts them all."""

        def uses(index: int) -> Callable[[Any], int]:
            return lambda wildcards: int(self._target(wildcards).gpu == index)

        return {name: uses(index) for name, index in self._cards.items()}

    def _target(self, wildcards: Any) -> Target:
        return self._request().plan.targets[wildcards.target]

    def _ops(self, wildcards: Any) -> Sequence[str]:
        return self._request().shards[wildcards.target][wildcards.shard]

    def _time_limit(self, target: Target, operators: int, seconds: float) -> int:
        """For a cluster, which kills a job at its limit. It leaves room for every hang allowed."""
        hangs = budget.most_timeouts(operators) * target.timeout
        return self.START_MINUTES + math.ceil((seconds + hangs) / 60)


def memory_mb(plan: Plan, target: Target, ops: Sequence[str]) -> int:
    if plan.tier == "large":
        operators = map(target.operator, ops)
        needs = (large.memory_mb(op, one) for op in operators for one in op.large.values())
        return max((one for one in needs if one <= plan.memory_mb), default=large.BASE_MB)
    index = read_index(Layout(plan.outdir))
    return large.BASE_MB + (_COPIES * max(index.get(op, _NOTHING).peak_bytes for op in ops) >> 20)


def cards(plan: Plan) -> dict[str, int]:
    return {f"card{one.gpu}": one.gpu for one in plan.targets.values() if one.gpu is not None}


def limits(plan: Plan, gpu_jobs: int | None) -> dict[str, int]:
    """What this machine has, for resources that `--resources` does not set.

    The cards share `gpu_jobs` evenly. By default, each takes one job at a time.
    """
    count = max(len(cards(plan)), 1)
    found = {"gpu": count, **dict.fromkeys(cards(plan), math.ceil((gpu_jobs or count) / count))}
    return found | {"mem_mb": plan.memory_mb}
