"""A resolved configuration: everything that a job needs to know, with nothing left to check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from opgate import files, hiding, templates
from opgate.cases import compiled
from opgate.cases.matrix import Matrix
from opgate.catalog.shipped import family_rank
from opgate.config.layout import Layout
from opgate.config.schema import Acknowledged, BuiltFile, Flavour, Toolchain, Tuning
from opgate.dtypes import Shape
from opgate.library.model import Binding, Library
from opgate.spec.operator import Operator
from opgate.tracking import inherited

_SELECTING = ("ops", "only", "dtypes", "shard", "from", "baseline")


@dataclass(frozen=True)
class Environment:
    """A Python environment that uv makes. Targets and builds that ask for the same share it."""

    packages: Sequence[str]
    constraints: Sequence[str] = ()
    requires_python: str = ""
    platforms: str = ""
    gpu: int | None = None  # made only where this device exists

    @property
    def name(self) -> str:
        return f"python-{files.digest(self)[:10]}"

    @property
    def fits_this_platform(self) -> bool:
        from packaging.markers import Marker  # its import would slow every job

        return not self.platforms or Marker(self.platforms).evaluate()

    @property
    def title(self) -> str:
        first, *rest = map(hiding.in_address, self.packages or ["numpy"])
        return f"{first} with {len(rest)} more" if len(rest) > 1 else " with ".join([first, *rest])


@dataclass(frozen=True)
class Build:
    name: str
    library: Library
    toolchain_name: str
    toolchain: Toolchain
    settings: Flavour  # the toolchain's, the flavour's and the build's own together
    retries: int
    environment: Environment | None = None
    cached: bool = True  # whether ccache may be used


@dataclass(frozen=True)
class Target:
    name: str
    library: Library
    build: Build | None
    environment: Environment | None
    python: Path | None
    device: str
    launcher: Sequence[str]
    timeout: float
    memory_mb: int | None
    required: bool
    ops: Sequence[str]  # those it is meant to verify, bound or not
    tuning: Tuning
    per_op: Mapping[str, Tuning]  # complete, for the operators that differ
    files: Mapping[str, Path | BuiltFile]
    variant: str = "default"
    # These follow from the config and from this library alone.
    selected: Sequence[str] = ()  # those of `ops` that the run selects
    matrices: Mapping[str, Matrix] = field(default_factory=dict)
    bench_shapes: Mapping[str, Sequence[Shape]] = field(default_factory=dict)  # the config's

    def operator(self, name: str) -> Operator:
        return self.library.catalog.operator(name)

    def bindings(self, op: str) -> Sequence[Binding]:
        """The library's, in the modes in which this target runs them."""
        found = self.library.bindings[op]
        if not self.matrices[op].compiled:
            return found
        return [replace(one, entry=replace(one.entry, modes=list(compiled.MODES))) for one in found]

    @property
    def is_limited(self) -> bool:
        """Whether its `ops` leave some operators out."""
        return len(self.ops) < len(self.matrices)

    @property
    def gpu(self) -> int | None:
        return gpu_index(self.device)

    def tuning_for(self, op: str) -> Tuning:
        return self.per_op.get(op, self.tuning)


def gpu_index(device: str) -> int | None:
    return None if device == "cpu" else int(device.partition(":")[2] or 0)


@dataclass(frozen=True)
class Sources:
    """Where a configuration came from, which is enough to load it again."""

    files: Sequence[str] = ()
    overrides: Mapping[str, object] = field(default_factory=dict)

    def unselected(self) -> "Sources":
        """Without the overrides that only choose which cases to run."""
        kept = {
            key: value
            for key, value in self.overrides.items()
            if key not in _SELECTING and not key.startswith(("fuzz_", "bench_"))
        }
        return Sources(self.files, kept)


@dataclass(frozen=True)
class Fuzzing:
    """The search ends at whichever limit comes first."""

    examples: int | None  # for each operator on each target
    seconds: float | None  # for the whole run
    rank: int
    shrinks: int  # examples to spend on shrinking one finding


class Benching(NamedTuple):
    warmup: int
    runs: int


@dataclass(frozen=True)
class Plan:
    sources: Sources
    tier: str
    seed: int
    outdir: Path
    home: Path  # the configured `outdir`. A release works in a folder below it
    outdir_as_written: str
    builds: Mapping[str, Build]
    targets: Mapping[str, Target]  # every configured one
    ops: Sequence[str]  # all that the selection names, for whichever target
    only: Sequence[str]
    dtypes: Sequence[str] | None  # None: all
    selection: Sequence[str]  # how it was narrowed, as the user would write it
    fuzzing: Fuzzing
    bench: Benching
    memory_mb: int
    cache_mb: int  # the most that references may take on the disk
    baseline: Path | None = None
    acknowledged: Sequence[Acknowledged] = ()
    templates: Path | None = None
    shard: str | None = None
    earlier: Path | None = None  # the folder of `from`
    share: Mapping[str, Sequence[str]] | None = None  # by target: the operators left to this run
    secrets: Mapping[str, str] = field(default_factory=dict)  # values that may be, with their names
    variables: Mapping[str, str] = field(default_factory=inherited.snapshot)

    def activate(self) -> None:
        """Take up what holds for a whole process, in one that did not load the plan."""
        hiding.use(self.secrets)
        inherited.use(self.variables)
        templates.use(self.templates)
        self.use_memo(writable=True)

    def use_memo(self, writable: bool) -> None:
        files.memo.folder, files.memo.is_writable = Layout(self.outdir).memo, writable

    @property
    def environments(self) -> dict[str, Environment]:
        users: list[Build | Target] = [*self.builds.values(), *self.targets.values()]
        return {one.environment.name: one.environment for one in users if one.environment}

    @property
    def selected_builds(self) -> list[Build]:
        used = {one.name for name in self.only for one in self.builds_for(self.targets[name])}
        return [build for name, build in self.builds.items() if name in used]

    @property
    def selected(self) -> dict[str, str]:
        """The family of each operator that is selected for some selected target, bound or not."""
        found: dict[str, str] = {}
        for target in (self.targets[name] for name in self.only):
            found |= {op: target.operator(op).family for op in target.selected if op not in found}
        return dict(sorted(found.items(), key=lambda item: family_rank(item[1])))

    @property
    def bound_ops(self) -> list[str]:
        """The selected operators that some selected target is to run."""
        wanted = (op for name in self.only for op in self.ops_for(self.targets[name]))
        return list(dict.fromkeys(wanted))

    def builds_for(self, target: Target) -> list[Build]:
        named = (
            self.builds[one.build] for one in target.files.values() if isinstance(one, BuiltFile)
        )
        return [*filter(None, [target.build]), *named]

    def ops_for(self, target: Target) -> list[str]:
        """The selected operators that the target has a binding for."""
        ops = target.selected if self.share is None else self.share.get(target.name, ())
        return [op for op in ops if op in target.library.bindings]

    def selects(self, variables: Sequence[str]) -> bool:
        """Whether a case of these dtypes is selected."""
        return self.dtypes is None or variables[0] in self.dtypes
