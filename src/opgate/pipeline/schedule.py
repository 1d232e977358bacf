"""Which jobs a run needs.

Snakemake decides by file times, which do not survive a move between machines and know nothing
of what a compiler read. So a job's output is a token in a folder that is new for every run, and
these input functions ask for the token only if fingerprints say that the work is due.
"""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

from opgate.build import environment, native
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Build, Environment, Plan, Target
from opgate.pipeline import shards
from opgate.pipeline.order import Order
from opgate.release import second_build
from opgate.render import cases
from opgate.verify import pairs, probe


class Schedule:
    def __init__(
        self,
        outdir: str,
        cards: Mapping[str, int],
        begin: Callable[[], Order],
        deciding: bool = True,
    ) -> None:
        """A Snakemake that is sent to run one job is not `deciding`: nothing else is due there."""
        self._cards, self._begin = cards, begin
        self.outdir = outdir  # as the user spells it, so that file targets match
        self._runs = f"{self.outdir}/work/runs"
        self.tokens = f"{self._runs}/{{run}}"
        # Snakemake asks again after each checkpoint, and must get the same answer.
        self._decided: Callable[..., bool] = cache(lambda ask, *key: deciding and ask(*key))
        self._is_due: dict[str, dict[str, bool]] = {}  # by target and operator

    @cached_property
    def order(self) -> Order:
        return self._begin()

    @property
    def plan(self) -> Plan:
        """As the goals have changed it. They are not known while the rules are read."""
        return self.order.plan

    @property
    def layout(self) -> Layout:
        return self.order.layout

    def token(self, name: str) -> str:
        return f"{self._runs}/{self.order.run}/{name}"

    def folder(self, wildcards: Any) -> str:
        return f"{self._runs}/{wildcards.get('run', self.order.run)}"

    def for_build(self, wildcards: Any) -> list[str]:
        return self._environment(self.plan.builds[wildcards.build].environment)

    def for_probe(self, wildcards: Any) -> list[str]:
        return self._for_probe(self.plan.targets[wildcards.target])

    def for_target(self, wildcards: Any, checkpoints: Any) -> list[str]:
        target = self._probed(wildcards.target, checkpoints)
        due = set(self._due(target, self.plan.ops_for(target)))
        if not due:
            return []
        needed = (name for name, ops in shards.shards(self.order, target).items() if due & {*ops})
        return [self.token(f"verify/{target.name}/{name}") for name in needed]

    def for_operator(self, wildcards: Any, checkpoints: Any) -> list[str]:
        target = self._probed(wildcards.target, checkpoints)
        if self.order.reporting and target.name in self.plan.only and wildcards.op in self.plan.ops:
            return [self.token("merged")]
        return [
            self.token(f"verify/{target.name}/{op}") for op in self._due(target, [wildcards.op])
        ]

    def for_gate(self, wildcards: Any) -> str:
        return self.token("merged")

    def for_merge(self, wildcards: Any) -> list[str]:
        return [self.token(f"target/{name}") for name in self.plan.only]

    def for_bundle(self, wildcards: Any) -> list[str]:
        owed = filter(second_build.is_owed, self.plan.selected_builds)
        return self.for_merge(wildcards) + [self.token(f"second-build/{one.name}") for one in owed]

    def for_measure(self, wildcards: Any) -> list[str]:
        due = (name for name in self.plan.only if self._decided(self._probe_is_due, name))
        return [self.token(f"probe/{name}") for name in due]

    def for_fuzz_target(self, wildcards: Any, checkpoints: Any) -> list[str]:
        target = self._probed(wildcards.target, checkpoints)
        if Receipt.read(self.layout.target(target.name)).state != "built":
            return []
        names = shards.fuzz_shards(self.order, target)
        return [self.token(f"fuzz/{target.name}/{name}") for name in names]

    def for_fuzz_merge(self, wildcards: Any) -> list[str]:
        return [self.token(f"fuzzed/{name}") for name in self.plan.only]

    def for_fuzz_gate(self, wildcards: Any) -> str:
        return self.token("fuzz-merged")

    def memory_mb(self, wildcards: Any) -> int:
        target = self.plan.targets[wildcards.target]
        return shards.memory_mb(self.order, shards.shard_ops(self.order, target, wildcards.shard))

    def minutes(self, wildcards: Any) -> int:
        target = self.plan.targets[wildcards.target]
        ops = shards.shard_ops(self.order, target, wildcards.shard)
        return shards.minutes(self.order, target, ops)

    def fuzz_minutes(self, wildcards: Any) -> int:
        target = self.plan.targets[wildcards.target]
        return shards.fuzz_minutes(self.order, target, wildcards.shard)

    def gpus_of_environment(self, wildcards: Any) -> int:
        """One that is for a GPU is made only where there is one."""
        return int(self.plan.environments[wildcards.environment].gpu is not None)

    def gpus(self, wildcards: Any) -> int:
        return int(self.plan.targets[wildcards.target].gpu is not None)

    def gpus_of_all(self, wildcards: Any) -> int:
        return len({self.plan.targets[name].gpu for name in self.plan.only} - {None})

    def cards(self) -> dict[str, Callable[[Any], int]]:
        """A resource for each card, beside `gpu`, which counts them all."""

        def uses(index: int) -> Callable[[Any], int]:
            return lambda wildcards: int(self.plan.targets[wildcards.target].gpu == index)

        return {name: uses(index) for name, index in self._cards.items()}

    def _due(self, target: Target, ops: list[str]) -> list[str]:
        order, known = self.order, self._is_due.setdefault(target.name, {})
        if new := [op for op in ops if op not in known]:
            due = pairs.due(
                self.plan, target, new, order.rerun_failed, order.force or order.releasing
            )
            known |= {op: op in due for op in new}
            order.owe(target.name, [op for op in known if known[op]])
        return [op for op in ops if known[op]]

    def _probed(self, name: str, checkpoints: Any) -> Target:
        """What is due for a target is known only once it has been built and started."""
        run = self.order.run  # first, since making the order checks the names in the goals
        if self._decided(self._probe_is_due, name):
            checkpoints.probe.get(run=run, target=name)
        return self.plan.targets[name]

    def _for_probe(self, target: Target) -> list[str]:
        builds = (one for one in self.plan.builds_for(target) if self._build(one))
        return [
            *[self.token("rendered")] * self._decided(self._render_is_due),
            *self._environment(target.environment),
            *(self.token(f"build/{build.name}") for build in builds),
        ]

    def _environment(self, wanted: Environment | None) -> list[str]:
        due = wanted and self._decided(self._environment_is_due, wanted.name)
        return [self.token(f"environment/{wanted.name}")] if wanted and due else []

    def _build(self, build: Build) -> bool:
        return self._decided(self._build_is_due, build.name)

    def _render_is_due(self) -> bool:
        return bool(cases.outdated(self.plan, self.order.ops))

    def _environment_is_due(self, name: str) -> bool:
        return self.order.force or not environment.is_current(
            self.layout, self.plan.environments[name]
        )

    def _build_is_due(self, name: str) -> bool:
        build = self.plan.builds[name]
        return (
            self.order.force
            or bool(self._environment(build.environment))
            or not native.is_current(self.layout, build, self.order.rerun_failed)
        )

    def _probe_is_due(self, name: str) -> bool:
        target = self.plan.targets[name]
        return (
            self.order.force
            or bool(self._for_probe(target))
            or not probe.is_current(self.plan, target)
        )
