"""The keys of a config file. docs/configuration.md describes each."""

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
    shapes: Annotated[list[Shape], Parsed(_shapes)] = field(default_factory=list)
    long: Annotated[list[Shape], Parsed(_shapes)] = field(default_factory=list)
    tiled: Annotated[list[Shape], Parsed(_shapes)] = field(default_factory=list)
    dtypes: Dtypes = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Flavour(Section):
    """Build settings. A toolchain's, a flavour's and a build's own are applied in that order."""

    cmake: Table = field(default_factory=dict)
    cxxflags: Flags = ""
    ldflags: Flags = ""
    env: Variables = field(default_factory=dict)
    reproducible: bool = True


@dataclass(frozen=True, kw_only=True)
class Service(Section):
    """A server that a launcher needs, such as Wine's. It lives as long as the job."""

    start: Command
    warm: Command = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Toolchain(Flavour):
    cc: Text | None = None
    cxx: Text | None = None
    cuda: Text | None = None
    file: Text | None = None
    setup: Strings = field(default_factory=list)
    needs: Strings = field(default_factory=list)
    hint: str = ""
    launcher: Command = field(default_factory=list)
    worker_env: Variables = field(default_factory=dict)
    service: Service | None = None


@dataclass(frozen=True, kw_only=True)
class BuildEntry(Flavour):
    library: Text
    toolchain: Names = field(default_factory=lambda: ["host"])
    flavour: Names = field(default_factory=list)
    packages: Strings = field(default_factory=list)
    retries: Annotated[int, at_least(0)] = 2


@dataclass(frozen=True, kw_only=True)
class Tuning(Section):
    """What a worker is started with."""

    options: Table = field(default_factory=dict)
    env: Variables = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Schedule(Tuning):
    per_op: Annotated[dict[str, Tuning], Named] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Variant(Schedule):
    file: Text | None = None  # holds a Schedule
    ops: Names = field(default_factory=lambda: ["all"])


@dataclass(frozen=True, kw_only=True)
class TargetEntry(Variant):
    build: Names = field(default_factory=list)
    library: Text | None = None
    packages: Strings = field(default_factory=list)
    python: Text | None = None
    device: Annotated[str, Parsed(_device)] = "cpu"
    launcher: Command = field(default_factory=list)
    timeout: Annotated[float, at_least(0.001)] = 60.0
    memory_mb: Annotated[int, at_least(1)] | None = None
    required: bool = True
    variants: Annotated[dict[str, Variant], Named] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class BuiltFile(Section):
    """`{build: NAME}`, where a target could also give a path."""

    build: Text
    file: Text | None = None


@dataclass(frozen=True, kw_only=True)
class Acknowledged(Section):
    """Cases of the baseline that are meant to be gone."""

    targets: Names = field(default_factory=lambda: ["*"])
    ops: Names = field(default_factory=lambda: ["*"])
    calls: Names = field(default_factory=lambda: ["*"])
    cases: Strings = field(default_factory=lambda: ["*"])
    reason: Text


@dataclass(frozen=True, kw_only=True)
class ConfigFile(Section):
    tier: Annotated[str, choice("tier", "quick", "full", "large")] = "quick"
    seed: Annotated[int, at_least(0)] = 0
    outdir: Text = "results"
    ops: Names = field(default_factory=lambda: ["all"])
    only: Names = field(default_factory=lambda: ["all"])
    dtypes: Names = field(default_factory=lambda: ["all"])
    shard: Annotated[tuple[int, int], Parsed(_shard)] | None = None
    from_: Text | None = None
    baseline: Text | None = None
    acknowledge: Annotated[list[Acknowledged], Parsed(one_or_more)] = field(default_factory=list)
    pins: Text | None = None
    templates: Text | None = None
    cache_mb: Annotated[int, at_least(0)] = 4096
    bench_shapes: Annotated[dict[str, BenchShapes], Parsed(_by_operator, shorthand=True)] = field(
        default_factory=dict
    )
    bench_warmup: Annotated[int, at_least(0)] = 2
    bench_runs: Annotated[int, at_least(1)] = 25
    fuzz_examples: Annotated[int, at_least(1)] | None = None
    fuzz_seconds: Annotated[float, at_least(1)] | None = None
    fuzz_rank: Annotated[int, at_least(0), Parsed(_rank)] = 5
    fuzz_shrinks: Annotated[int, at_least(0)] = 500
    matrix: Annotated[dict[str, MatrixEntry], Named] = field(default_factory=dict)
    toolchains: Annotated[dict[str, Toolchain], Named] = field(default_factory=dict)
    flavours: Annotated[dict[str, Flavour], Named] = field(default_factory=dict)
    builds: Annotated[dict[str, BuildEntry], Named] = field(default_factory=dict)
    # Checked later, since a library may add keys of its own to its targets.
    targets: Annotated[dict[str, dict[str, Any]], Named] = field(default_factory=dict)
