"""Everything that the reports show about a run."""

from dataclasses import dataclass, field
from typing import Literal

from opgate.results.changes import RunDiff
from opgate.results.origin import Origin
from opgate.results.records import Records
from opgate.results.timing import Bench


@dataclass
class BuildAttempt:
    seconds: float
    ok: bool
    log: str  # relative to the output folder


@dataclass
class BuildResult:
    """A CMake build or a Python environment."""

    name: str
    state: Literal["built", "not_run", "error"]
    reason: str = ""  # the missing prerequisite, or the compiler's first error (several lines)
    facts: dict[str, str] = field(default_factory=dict)  # toolchain, compiler, flags, packages
    attempts: list[BuildAttempt] = field(default_factory=list)


@dataclass
class Declaration:
    """Something a binding declares about its library, which changes what is checked."""

    op: str
    call: str
    kind: Literal["difference", "precision", "unsupported", "limit"]
    text: str  # such as "accumulator: float16 when dtype == 'float16'"
    reason: str


@dataclass
class Definition:
    """An operator, as its catalog has it."""

    signature: str  # such as "sum(x: T) -> out: T"
    attributes: list[str]  # each with its type and default
    about: str
    dtypes: dict[str, list[str]]  # what each type variable may be
    accuracy: str
    gradients: list[str]  # the inputs that have one


@dataclass
class IssueResult:
    """A known issue that applies to a target. Records name it by `id`."""

    id: str
    calls: list[str]
    kind: str
    condition: str
    reason: str
    witness: str
    stale: bool
    cause: str = ""  # empty in results that are older than causes, where the id stands for it
    minor: bool = False
    arbitrary: str = ""  # why its wrong answer cannot be described
    any_answer: bool = False  # it neither describes its wrong answer nor says that it cannot


@dataclass
class Covered:
    """One operator of the library's own list, and how far it was checked."""

    names: list[str]  # its aliases
    state: Literal["verified", "skipped", "excluded", "unbound", "not_selected"]
    gradient: bool = False
    reason: str = ""


@dataclass
class TargetResult:
    name: str
    library: str
    device: str
    required: bool
    state: Literal["ran", "not_run", "error"]
    reason: str = ""  # why it did not run, and how to get what is missing
    build: BuildResult | None = None
    facts: dict[str, str] = field(default_factory=dict)  # library version, processor, variant
    loaded: dict[str, str] = field(default_factory=dict)  # shared library's name to its SHA-256
    packages: list[str] = field(default_factory=list)  # of its Python, as name==version
    records: Records = field(default_factory=Records)
    issues: list[IssueResult] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    definitions: dict[str, Definition] = field(default_factory=dict)  # of the bound operators
    unbound: list[str] = field(default_factory=list)  # selected operators with no binding
    verified: list[str] = field(default_factory=list)  # operators run now; the rest were kept
    coverage: list[Covered] = field(default_factory=list)
    untraced: str = ""  # why what its workers read is not known, so that no pass is kept


@dataclass
class Run:
    version: str  # opgate's
    created: str  # ISO 8601, UTC
    tier: str
    seed: int
    operators: dict[str, str]  # each selected operator's family, in catalog order
    targets: list[TargetResult]
    selection: list[str] = field(default_factory=list)  # why the run is partial: "ops=exp"
    replay_flags: list[str] = field(default_factory=list)  # for `Record.replay`
    search: dict[str, float] = field(default_factory=dict)  # the settings of a fuzzing run
    origin: Origin = field(default_factory=Origin)
    faults: list[str] = field(default_factory=list)  # what fails it besides its targets' records
    comparison: RunDiff | None = None  # with its baseline
    bench: Bench | None = None
