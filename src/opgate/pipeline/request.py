"""What one invocation of the workflow was asked for. Its jobs get it from the run's folder."""

import pickle
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from opgate import files
from opgate.config.layout import Layout
from opgate.config.plan import Plan
from opgate.errors import UserError
from opgate.stages.verify import RunOptions
from opgate.verify import fingerprints

Shards = Mapping[str, Sequence[str]]  # each one's operators, by its name

_NAME = "request.pickle"


@dataclass(frozen=True)
class RunRequest:
    plan: Plan
    run: str  # a name that no other run has
    rerun_failed: bool = False
    afresh: bool = False  # builds start from empty trees
    force: bool = False  # every operator is verified, whether or not its result is current
    wanted: tuple[tuple[str, str], ...] = ()  # the (target, operator) files that were named
    reporting: bool = True
    fuzzing: bool = False
    benching: bool = False
    releasing: bool = False
    cores: int = 1
    parallel: int = 1  # how many jobs can really run at once: `cores` may overstate the machine
    failures_first: bool = False
    is_local: bool = True  # or else the jobs run on a cluster
    shards: Mapping[str, Shards] = field(default_factory=dict)  # by target
    known: Mapping[str, fingerprints.Known] = field(default_factory=dict)  # by target
    began: float = field(default_factory=time.time)

    @property
    def layout(self) -> Layout:
        return Layout(self.plan.outdir)

    @property
    def folder(self) -> Path:
        return Layout(self.plan.home).run

    @property
    def options(self) -> RunOptions:
        how = RunOptions(self.run, self.folder, self.began, self.rerun_failed, self.force)
        helping = self.is_local and self.parallel > 1
        return how._replace(helping=helping, failures_first=self.failures_first)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each target and operator whose result is needed."""
        plan = self.plan
        names = plan.only if self.reporting else []
        selected = [(name, op) for name in names for op in plan.ops_for(plan.targets[name])]
        return list(dict.fromkeys([*selected, *self.wanted]))

    @property
    def ops(self) -> list[str]:
        """The operators whose modules are needed."""
        return list(dict.fromkeys(op for _, op in self.pairs))

    def reports_on(self, target: str, op: str) -> bool:
        plan = self.plan
        return self.reporting and target in plan.only and op in plan.ops_for(plan.targets[target])

    def as_written(self, path: Path) -> str:
        """With `outdir` as the user spells it, which is how Snakemake matches files to rules."""
        return f"{self.plan.outdir_as_written}/{path.relative_to(self.plan.home).as_posix()}"

    def save(self) -> None:
        files.write(self.folder / _NAME, pickle.dumps(self), private=True)

    @staticmethod
    def load(folder: Path) -> "RunRequest":
        try:
            request: RunRequest = pickle.loads((folder / _NAME).read_bytes())
        except FileNotFoundError:
            raise UserError(f"this job's run is over, or {folder} is not shared with it") from None
        request.plan.activate()
        fingerprints.use(request.known)
        return request
