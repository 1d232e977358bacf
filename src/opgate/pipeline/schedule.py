"""The rules' input functions. Each also has its job run, if that is due.

Snakemake decides by file times, which do not survive a move between machines and know nothing of
what a compiler read. So `Due` decides. A job that is due is forced, and one that is not is given no
input that would make Snakemake run it. `ancient` will not do for that: past such an input,
Snakemake passes over every later job, forced or not.
"""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from opgate import files, windows
from opgate.build.receipt import NAME
from opgate.config.layout import Layout
from opgate.config.plan import Environment, Plan
from opgate.errors import UserError
from opgate.pipeline import shards
from opgate.pipeline.due import Due
from opgate.pipeline.engine import Engine
from opgate.pipeline.request import RunRequest
from opgate.pipeline.resources import Resources
from opgate.release import second_build
from opgate.results.names import PASSED
from opgate.verify import helping

Inputs = list[str]

_SUMMARY = "summary.json"


class Schedule:
    # Of the command before, in the same line. cmd.exe would fill its own in before that has run.
    LAST_STATUS = "" if windows.IS_HOST else "$?"

    def __init__(
        self, engine: Engine, outdir: str, cards: Mapping[str, int], begin: Callable[[], Due]
    ) -> None:
        """`begin` is called by the first input function: goals are not known before that."""
        self.engine, self.outdir, self._begin = engine, outdir, begin
        self.resources = Resources(lambda: self.request, cards)
        self._expected: set[tuple[str, str]] = set()

    @cached_property
    def due(self) -> Due:
        return self._begin()

    @property
    def request(self) -> RunRequest:
        return self.due.request

    @property
    def plan(self) -> Plan:
        return self.request.plan

    @property
    def layout(self) -> Layout:
        return self.request.layout

    def command(self, script: str) -> Callable[[Any], list[str]]:
        """The start of a job's command. In plain text, Snakemake would expand a path's braces."""
        start = [sys.executable, str(files.ROOT / "scripts" / f"{script}.py")]
        return lambda wildcards: [*start, f"{self.outdir}/work/run"]

    def for_environment(self, wildcards: Any) -> Inputs:
        name = wildcards.environment
        return self._job(self.layout.environment(name) / NAME, [], self.due.environment, name)

    def for_build(self, wildcards: Any) -> Inputs:
        name = wildcards.build
        inputs = self._environment(self.plan.builds[name].environment)
        return self._job(self.layout.build(name) / NAME, inputs, self.due.build, name)

    def for_probe(self, wildcards: Any) -> Inputs:
        name, target = wildcards.target, self.plan.targets[wildcards.target]
        builds = (self.layout.build(one.name) / NAME for one in self.plan.builds_for(target))
        inputs = [*self._environment(target.environment), *builds]
        return self._job(self.layout.target(name) / NAME, inputs, self.due.probe, name)

    def for_render(self, wildcards: Any) -> Inputs:
        return self._job(self.layout.rendered, [], lambda: bool(self.due.modules))

    def for_verify(self, wildcards: Any) -> Inputs:
        key, inputs = (wildcards.target, wildcards.shard), self._probes([wildcards.target])
        # Modules may be rendered for other shards, or for another library's sake.
        if self.engine.is_on_a_node or self.due.shard(*key) or not self.due.modules:
            inputs.append(self.layout.rendered)
        if not self.engine.is_on_a_node and self.due.shard(*key):
            inputs += [self.layout.referenced(*key)] * self.due.references(wildcards.target)
            if self.engine.runs_jobs and key not in self._expected:
                self._expected.add(key)
                helping.expect(self.request.folder, *key)
        return self._job(self.layout.manifest(*key), inputs, self.due.shard, *key)

    def priority(self, wildcards: Any) -> int:
        """Of a shard."""
        key = wildcards.target, wildcards.shard
        return int(self.request.failures_first and self.due.failed_last_time(*key))

    def for_references(self, wildcards: Any) -> Inputs:
        inputs = [*self._probes([wildcards.target]), self.layout.rendered]
        return self._job(self.layout.referenced(wildcards.target, wildcards.shard), inputs)

    def for_merge(self, wildcards: Any) -> Inputs:
        """The reports are written by every run, since they say what that run did."""
        _as_part_of("report", self.request.reporting and not self.request.releasing)
        return self._job(self.plan.outdir / _SUMMARY, self._results())

    def for_gate(self, wildcards: Any) -> Inputs:
        """A file that says "passed" is no proof that nothing has changed since."""
        return self._job(self.plan.home / PASSED, [self.plan.home / _SUMMARY])

    def for_operator(self, wildcards: Any) -> Inputs:
        """File times cannot tell whether the file is current, and it is cheap to write."""
        name, op, home = wildcards.target, wildcards.op, self.plan.home
        inputs = [self.layout.rendered, *shards.manifests(self.request, name, [op])]
        inputs = [home / _SUMMARY] if self.request.reports_on(name, op) else inputs
        return self._job(home / "ops" / name / f"{op}.xml", inputs)

    def for_fuzz_shard(self, wildcards: Any) -> Inputs:
        output = self.layout.fuzz_manifest(wildcards.target, wildcards.shard)
        return self._job(output, self._probes([wildcards.target]))

    def for_fuzz_merge(self, wildcards: Any) -> Inputs:
        _as_part_of("fuzz", self.request.fuzzing)
        names = self.plan.only
        inputs = [path for name in names for path in shards.fuzz_manifests(self.request, name)]
        return self._job(self.layout.fuzz / _SUMMARY, inputs + self._probes(names))

    def for_measure(self, wildcards: Any) -> Inputs:
        _as_part_of("bench", self.request.benching)
        return self._job(self.layout.bench / _SUMMARY, self._probes(self.plan.only))

    def for_second_build(self, wildcards: Any) -> Inputs:
        name = wildcards.build
        return self._job(self.layout.second_build(name) / NAME, [self.layout.build(name) / NAME])

    def for_bundle(self, wildcards: Any) -> Inputs:
        _as_part_of("release", self.request.releasing)
        owed = filter(second_build.is_owed, self.plan.selected_builds)
        again = [self.layout.second_build(one.name) / NAME for one in owed]
        return self._job(self.plan.outdir / _SUMMARY, self._results() + again)

    def _job(
        self,
        output: Path,
        inputs: list[Path],
        is_due: Callable[..., bool] = lambda: True,
        *key: str,
    ) -> Inputs:
        """On a node, Snakemake is told which job to run, and nothing else is due there."""
        written = self.request.as_written
        if not self.engine.is_on_a_node:
            if is_due(*key):
                self.engine.force(written(output))
            else:
                inputs = [path for path in inputs if _time(path) <= _time(output)]
        return list(map(written, inputs))

    def _results(self) -> list[Path]:
        plan, found = self.plan, [self.layout.rendered, *self._probes(self.plan.only)]
        for name in plan.only:
            found += shards.manifests(self.request, name, plan.ops_for(plan.targets[name]))
        return found

    def _environment(self, wanted: Environment | None) -> list[Path]:
        return [self.layout.environment(wanted.name) / NAME] if wanted else []

    def _probes(self, targets: Iterable[str]) -> list[Path]:
        return [self.layout.target(name) / NAME for name in targets]


def _as_part_of(goal: str, asked: bool) -> None:
    if not asked:
        raise UserError(f"this file is made only when `{goal}` is a goal of the command line")


def _time(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else math.inf
