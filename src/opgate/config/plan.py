"""A resolved configuration: everything that a job needs to know, with nothing left to check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from opgate import files
from opgate.catalog.matrix import Matrix
from opgate.config.schema import BuiltFile, Flavour, Toolchain, Tuning
from opgate.library.model import Library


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
    def title(self) -> str:
        first, *rest = self.packages or ["numpy"]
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
    required: bool
    ops: Sequence[str]  # those it is meant to verify, bound or not
    tuning: Tuning
    per_op: Mapping[str, Tuning]  # complete, for the operators that differ
    files: Mapping[str, Path | BuiltFile]
    variant: str = "default"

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
            if key not in ("ops", "only", "dtypes") and not key.startswith("fuzz_")
        }
        return Sources(self.files, kept)


@dataclass(frozen=True)
class Fuzzing:
    """The search ends at whichever limit comes first."""

    examples: int | None  # for each operator on each target
    seconds: float | None  # for the whole run
    rank: int
    shrinks: int  # examples to spend on shrinking one finding


@dataclass(frozen=True)
class Plan:
    sources: Sources
    tier: str
    seed: int
    outdir: Path
    outdir_as_written: str
    matrices: Mapping[str, Matrix]  # for every operator
    builds: Mapping[str, Build]
    targets: Mapping[str, Target]  # every configured one
    ops: Sequence[str]
    only: Sequence[str]
    dtypes: Sequence[str] | None  # None: all
    selection: Sequence[str]  # how it was narrowed, as the user would write it
    fuzzing: Fuzzing

    @property
    def environments(self) -> dict[str, Environment]:
        users: list[Build | Target] = [*self.builds.values(), *self.targets.values()]
        return {one.environment.name: one.environment for one in users if one.environment}

    def builds_for(self, target: Target) -> list[Build]:
        named = (
            self.builds[one.build] for one in target.files.values() if isinstance(one, BuiltFile)
        )
        return [*filter(None, [target.build]), *named]

    def ops_for(self, target: Target) -> list[str]:
        """The selected operators that the target has a binding for."""
        return [op for op in self.ops if op in target.ops and op in target.library.bindings]

    def selects(self, variables: Sequence[str]) -> bool:
        """Whether a case of these dtypes is selected."""
        return self.dtypes is None or variables[0] in self.dtypes
