"""Which work is due. Contents decide, and every answer is given once, before any job runs."""

from functools import cache, cached_property
from pathlib import Path

from opgate.build import environment, native, receipt
from opgate.build.receipt import Receipt
from opgate.config.plan import Environment
from opgate.pipeline.engine import Engine
from opgate.pipeline.request import RunRequest
from opgate.render import cases
from opgate.stages.manifest import Manifest
from opgate.verify import probe
from opgate.verify.fingerprints import Fingerprints
from opgate.verify.stored_results import StoredResults


class Due:
    def __init__(self, request: RunRequest, engine: Engine) -> None:
        self.request, self._engine = request, engine
        self._plan, self._layout = request.plan, request.layout
        self.environment, self.build = cache(self._environment), cache(self._build)
        self.probe, self.shard = cache(self._probe), cache(self._shard)
        self.references = cache(self._references)
        self._stored = cache(lambda name: StoredResults(self._plan, self._plan.targets[name]))

    def fingerprints(self, target: str) -> Fingerprints:
        return self._stored(target).fingerprints

    @cached_property
    def modules(self) -> set[str]:
        """The operators whose modules are to be rendered."""
        ops = self.request.ops
        return set(ops if self.request.releasing else cases.outdated(self._plan, ops))

    def failed_last_time(self, target: str, shard: str) -> bool:
        return any(map(self._stored(target).failed_last_time, self.request.shards[target][shard]))

    def _references(self, name: str) -> bool:
        """Whether they are made ahead: for a GPU, unless there was none last time."""
        unable = Receipt.read(self._layout.target(name)).state == "not_run"
        kept = self._plan.cache_mb > 0 and self._plan.tier != "large"
        return self._plan.targets[name].gpu is not None and kept and not unable

    @property
    def _may_start_workers(self) -> bool:
        return self.request.is_local and self._engine.runs_jobs

    def _forced(self, rule: str, folder: Path) -> bool:
        """A release starts from nothing."""
        output = self.request.as_written(folder / receipt.NAME)
        return self.request.releasing or self._engine.forces(rule, output)

    def _needs(self, wanted: Environment | None) -> bool:
        return bool(wanted and self.environment(wanted.name))

    def _environment(self, name: str) -> bool:
        forced = self._forced("environment", self._layout.environment(name))
        wanted = self._plan.environments[name]
        return forced or not (
            environment.is_current(self._layout, wanted)
            or (self.request.is_local and environment.is_still_missing(self._layout, wanted))
        )

    def _build(self, name: str) -> bool:
        build = self._plan.builds[name]
        return (
            self._forced("build", self._layout.build(name))
            or self._needs(build.environment)
            or not (
                native.is_current(self._layout, build, self.request.rerun_failed)
                or (self.request.is_local and native.is_still_missing(self._layout, build))
            )
        )

    def _probe(self, name: str) -> bool:
        target = self._plan.targets[name]
        return (
            self._forced("probe", self._layout.target(name))
            or self._needs(target.environment)
            or any(self.build(one.name) for one in self._plan.builds_for(target))
            or not (
                probe.is_current(self._plan, target)
                or (self._may_start_workers and probe.is_still_unable(self._plan, target))
            )
        )

    def _shard(self, target: str, shard: str) -> bool:
        """After a probe, only the job itself can tell which results still hold."""
        request, ops = self.request, self.request.shards[target][shard]
        if request.force or self.probe(target):
            return True
        probed, stored = Receipt.read(self._layout.target(target)), self._stored(target)
        manifest = Manifest.read(self._layout.manifest(target, shard))
        if probed.state != "built":
            return not manifest.run or bool(manifest.results or manifest.lost)
        if manifest.results.keys() != set(ops):
            return True
        if any(cases.customised(self._layout, op) for op in self.modules.intersection(ops)):
            return True  # its cases are known only once it is rendered again
        return not all(stored.is_current(op, probed, request.rerun_failed) for op in ops)
