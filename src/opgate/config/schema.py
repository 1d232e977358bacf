"""The keys of a config file. Their docstrings make docs/keys/config.md."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any

from opgate.documents.fields import (
    Command,
    Dtypes,
    Flags,
    Names,
    Parsed,
    Section,
    Strings,
    Table,
    Text,
    Variables,
    at_least,
    choice,
    one_or_more,
)
from opgate.dtypes import Shape
from opgate.spec.case import MAX_ELEMENTS, MAX_RANK, parse_shape


def _shapes(value: Any, most: int = MAX_ELEMENTS) -> list[Shape]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    if len(items) > 1 and all(isinstance(item, str) and item.isdigit() for item in items):
        raise ValueError(
            f"is this one shape or {len(items)}? Write [[{', '.join(items)}]] "
            f"or [{', '.join(f'[{item}]' for item in items)}]"
        )
    texts: list[str] = []
    for item in items:
        text = f"[{','.join(map(str, item))}]" if isinstance(item, list) else str(item)
        # Inside [...], YAML cuts (2, 3) at its comma.
        if texts and texts[-1].count("(") > texts[-1].count(")"):
            texts[-1] += f",{text}"
        else:
            texts.append(text)
    return [parse_shape(text, most) for text in texts]


def _bench_shapes(value: Any) -> list[Shape]:
    """A product of two 1024 x 1024 matrices is given as M, K and N, which make 2^30."""
    return _shapes(value, 1 << 30)


def _device(value: Any) -> str:
    text = re.sub(r"^cuda", "gpu", str(value).strip().lower())
    if not re.fullmatch(r"cpu|gpu(:[0-9]+)?", text):
        raise ValueError(f"unknown device {value!r}; write cpu, gpu or gpu:N")
    return text


def _rank(value: Any) -> Any:
    if str(value).isdigit() and int(value) > MAX_RANK:
        raise ValueError(f"must be at most {MAX_RANK}, not {value}")
    return value


def _shard(value: Any) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6}) *(?:/|of) *([0-9]{1,6})", str(value).strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f"{value!r} is not a shard; five shards are 1/5 to 5/5")
    return int(match[1]), int(match[2])


def _named(value: Any) -> Any:
    """A name with nothing after it is an entry with no keys."""
    if not isinstance(value, dict):
        return value or {}
    return {name: {} if entry is None else entry for name, entry in value.items()}


def _by_operator(value: Any) -> Any:
    return value if isinstance(value, dict) else {"all": value} if value else {}


Named = Parsed(_named)
BenchShapes = Annotated[list[Shape], Parsed(_bench_shapes)]


@dataclass(frozen=True, kw_only=True)
class MatrixEntry(Section):
    """What to add for the operators, families or globs that its key names."""

    shapes: Annotated[list[Shape], Parsed(_shapes)] = field(default_factory=list)
    """Each is tried with every dtype and recipe. Write `[2, 3]` or `2x3`, and `scalar` for rank
    0."""
    long: Annotated[list[Shape], Parsed(_shapes)] = field(default_factory=list)
    """Shapes past 2^16 along an axis. Each call runs once on them, in float32."""
    tiled: Annotated[list[Shape], Parsed(_shapes)] = field(default_factory=list)
    """Shapes past a kernel's tile sizes. They get a few cases in each dtype, forward and
    backward."""
    dtypes: Dtypes = field(default_factory=list)
    """Rare dtypes, such as bfloat16, get cases only where a binding lists them."""


@dataclass(frozen=True, kw_only=True)
class Flavour(Section):
    """Build settings. A toolchain's, a flavour's and a build's own are applied in that order."""

    cmake: Table = field(default_factory=dict)
    """CMake variables. The build type is `Release` unless you set it."""
    cxxflags: Flags = ""
    """Added to CMake's flags, for C too."""
    ldflags: Flags = ""
    """Added to the linker's flags."""
    env: Variables = field(default_factory=dict)
    """The build's environment."""
    reproducible: bool = True
    """Whether a release must get the same bytes from two builds."""


@dataclass(frozen=True, kw_only=True)
class Service(Section):
    """A server that a launcher needs, such as Wine's. It lives as long as the job."""

    start: Command
    """The server's command."""
    warm: Command = field(default_factory=list)
    """A command to run once the server is up. It gets three tries."""


@dataclass(frozen=True, kw_only=True)
class Toolchain(Flavour):
    """Compilers, and how to run what they make."""

    cc: Text | None = None
    """The C compiler."""
    cxx: Text | None = None
    """The C++ compiler."""
    cuda: Text | None = None
    """The CUDA compiler. Only a toolchain that has one can serve a GPU target."""
    file: Text | None = None
    """A CMake toolchain file."""
    setup: Strings = field(default_factory=list)
    """A script and its arguments. bash sources it, or cmd calls a `.bat`. The build and the worker
    take on its environment."""
    needs: Strings = field(default_factory=list)
    """Further programs that must be on `PATH`."""
    hint: str = ""
    """How to get what is missing. The report shows it."""
    launcher: Command = field(default_factory=list)
    """Put before the worker's command, as an emulator is."""
    worker_env: Variables = field(default_factory=dict)
    """The worker's environment. `{scratch}` stands for a folder of the target's own."""
    service: Service | None = None
    """A server that the launcher needs."""


@dataclass(frozen=True, kw_only=True)
class BuildEntry(Flavour):
    """A library that is built with a toolchain."""

    library: Text
    """The path of a library folder, or the name of a shipped one."""
    toolchain: Names = field(default_factory=lambda: ["host"])
    """One or several. Each gives a build."""
    flavour: Names = field(default_factory=list)
    """One or several. Each is crossed with each toolchain."""
    packages: Strings = field(default_factory=list)
    """Python packages that the build needs. CMake gets their interpreter as `Python_EXECUTABLE`."""
    retries: Annotated[int, at_least(0)] = 2
    """Further attempts after a failure, each from a clean folder."""


@dataclass(frozen=True, kw_only=True)
class Tuning(Section):
    """What a worker is started with."""

    options: Table = field(default_factory=dict)
    """Values for the options that the library's bindings declare."""
    env: Variables = field(default_factory=dict)
    """The worker's environment. Workers get two threads, unless you set `OMP_NUM_THREADS` and its
    kin here."""


@dataclass(frozen=True, kw_only=True)
class Schedule(Tuning):
    per_op: Annotated[dict[str, Tuning], Named] = field(default_factory=dict)
    """Other `options` and `env` for some operators."""


@dataclass(frozen=True, kw_only=True)
class Variant(Schedule):
    """A further target, named TARGET-VARIANT."""

    file: Text | None = None
    """A YAML file of `options`, `env` and `per_op`. Keys that are written here override it."""
    ops: Names = field(default_factory=lambda: ["all"])
    """The operators that it is for."""


@dataclass(frozen=True, kw_only=True)
class TargetEntry(Variant):
    """Where cases run: a build or a Python environment, on a device."""

    build: Names = field(default_factory=list)
    """For a C or C++ library: one or several builds, or a glob."""
    library: Text | None = None
    """For a Python library: the path of its folder, or the name of a shipped one."""
    packages: Strings = field(default_factory=list)
    """What uv installs in place of the library's own list: requirements, wheels or projects."""
    python: Text | None = None
    """An existing interpreter, in place of `packages`. It needs NumPy."""
    device: Annotated[str, Parsed(_device)] = "cpu"
    """`cpu`, `gpu` or `gpu:N`. A GPU target never falls back to the CPU."""
    launcher: Command = field(default_factory=list)
    """Put before the worker's command, and before the toolchain's launcher."""
    timeout: Annotated[float, at_least(0.001)] = 60.0
    """The seconds that a case may take. One more is added for each 4 MiB of its tensors."""
    memory_mb: Annotated[int, at_least(1)] | None = None
    """How far a worker may grow once the library is loaded. By default, two fifths of the machine's
    memory. 16 times its largest case comes on top."""
    required: bool = True
    """If false, a missing compiler or device does not fail the run. A target that was tried and
    broke always does."""
    variants: Annotated[dict[str, Variant], Named] = field(default_factory=dict)
    """Further targets that differ from this one in their settings."""


@dataclass(frozen=True, kw_only=True)
class BuiltFile(Section):
    """`{build: NAME}`, where a target could also give a path."""

    build: Text
    """The build that makes the file."""
    file: Text | None = None
    """A pattern that picks it, if the build packs several."""


@dataclass(frozen=True, kw_only=True)
class Acknowledged(Section):
    """Cases of the baseline that are meant to be gone."""

    targets: Names = field(default_factory=lambda: ["*"])
    """Globs of targets."""
    ops: Names = field(default_factory=lambda: ["*"])
    """Globs of operators."""
    calls: Names = field(default_factory=lambda: ["*"])
    """Globs of calls."""
    cases: Strings = field(default_factory=lambda: ["*"])
    """Patterns of case ids, in which only `*` is special."""
    reason: Text
    """Why they are gone. The report shows it."""


@dataclass(frozen=True, kw_only=True)
class ConfigFile(Section):
    """The top level of a config file."""

    tier: Annotated[str, choice("tier", "quick", "full", "large")] = "quick"
    """`quick`; `full`, which adds the sizes of real models; or `large`, which has only tensors past
    2^31 elements."""
    seed: Annotated[int, at_least(0)] = 0
    """With a case's id, it decides the case's data."""
    outdir: Text = "results"
    """The folder for reports, kept results and builds. One run at a time may use it. It may have no
    braces, which Snakemake takes for wildcards."""
    ops: Names = field(default_factory=lambda: ["all"])
    """The operators to run: names, families or globs."""
    only: Names = field(default_factory=lambda: ["all"])
    """The targets to run: names, globs, `cpu` or `gpu`."""
    dtypes: Names = field(default_factory=lambda: ["all"])
    """The dtypes to run."""
    shard: Annotated[tuple[int, int], Parsed(_shard)] | None = None
    """Such as `2/5`: run every fifth operator, for `opgate merge` to join."""
    from_: Text | None = None
    """An earlier output folder. `rerun_failed` then runs what failed there, with its seed and
    tier."""
    baseline: Text | None = None
    """An output folder or a bundle to compare with, or `none`."""
    acknowledge: Annotated[list[Acknowledged], Parsed(one_or_more)] = field(default_factory=list)
    """Cases of the baseline that may be gone."""
    pins: Text | None = None
    """A bundle whose exact Python packages to use."""
    templates: Text | None = None
    """A folder whose files replace opgate's templates."""
    cache_mb: Annotated[int, at_least(0)] = 4096
    """The most disk space for kept references, in MiB. 0 keeps none."""
    bench_shapes: Annotated[dict[str, BenchShapes], Parsed(_by_operator, shorthand=True)] = field(
        default_factory=dict
    )
    """Shapes for `bench` to time in place of each operator's own: a list, or `{OPERATORS:
    shapes}`."""
    bench_warmup: Annotated[int, at_least(0)] = 2
    """Untimed calls before each round."""
    bench_runs: Annotated[int, at_least(1)] = 25
    """Timed calls of each case, shared among 5 rounds. With fewer than 4, nothing is compared."""
    fuzz_examples: Annotated[int, at_least(1)] | None = None
    """Valid cases for each operator on each target: 200, or no limit with `fuzz_seconds`. An eighth
    as many programs are added."""
    fuzz_seconds: Annotated[float, at_least(1)] | None = None
    """The time for the whole search, shared evenly among the operators. Builds and shrinking come
    on top."""
    fuzz_rank: Annotated[int, at_least(0), Parsed(_rank)] = 5
    """The largest rank of an input that is drawn."""
    fuzz_shrinks: Annotated[int, at_least(0)] = 500
    """The most examples spent on shrinking one finding. A hang counts as 50."""
    matrix: Annotated[dict[str, MatrixEntry], Named] = field(default_factory=dict)
    """Shapes and dtypes, which add to those that each operator has."""
    toolchains: Annotated[dict[str, Toolchain], Named] = field(default_factory=dict)
    """These add to the shipped ones, or replace one by name."""
    flavours: Annotated[dict[str, Flavour], Named] = field(default_factory=dict)
    """Named build settings. The shipped ones are for the native library: `openmp`, `serial`,
    `openblas`, `cuda` and `grid`."""
    builds: Annotated[dict[str, BuildEntry], Named] = field(default_factory=dict)
    """These replace the shipped ones."""
    # Checked later, since a library may add keys of its own to its targets.
    targets: Annotated[dict[str, dict[str, Any]], Named] = field(default_factory=dict)
    """These replace the shipped ones."""
