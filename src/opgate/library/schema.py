"""The keys of `bindings.yaml` and `known_issues.yaml`. docs/libraries.md describes each."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from opgate.data.forms import FORMS, REJECTS
from opgate.data.views import VIEWS
from opgate.documents.fields import (
    Dtypes,
    FormatVersion,
    Names,
    Parsed,
    Section,
    Strings,
    Table,
    Text,
    at_least,
    choice,
    one_or_more,
    split_names,
)
from opgate.oracle.gradient import REQUESTS
from opgate.oracle.precision import Precision
from opgate.results.record import NoAnswer, WrongAnswer


@dataclass(frozen=True, kw_only=True)
class Unsupported(Section):
    when: Text
    reason: Text


@dataclass(frozen=True, kw_only=True)
class Difference(Section):
    """Documented behaviour that is not the catalog's. Each value is an expression."""

    when: Text = "True"
    dtype: Text | None = None
    shape: Text | None = None
    want: Text | None = None
    reason: Text


@dataclass(frozen=True, kw_only=True)
class DeclaredPrecision(Precision, Section):
    normwise: Annotated[float, at_least(0)] = 0.0
    rounds: Table = field(default_factory=dict)  # by input: a float format, or a storage type
    when: Text = "True"
    reason: Text


def _reason(value: Any) -> Any:
    if value is None or not str(value).strip():
        raise ValueError(
            "must not be empty: say what is wrong with the library, or remove the entry"
        )
    return value.strip() if isinstance(value, str) else value


def _by_input(value: Any) -> Any:
    """A value that names no input is for every one."""
    return value if isinstance(value, dict) else {} if value is None else {"*": value}


def _ranks(value: Any) -> Any:
    found: list[int] = []
    for text in split_names(value):
        if not (match := re.fullmatch(r"([0-9]{1,2})(?:(?:-|\.\.)([0-9]{1,2}))?", str(text))):
            raise ValueError(f"{text!r} is not a rank; write 2, or 1-4")
        found += range(int(match[1]), int(match[2] or match[1]) + 1)
    if not found:
        raise ValueError("names no rank")
    return found


def _span(value: Any) -> Any:
    try:
        low, high = (float(re.sub(r"\.(?=inf)", "", text.lower())) for text in split_names(value))
    except (ValueError, AttributeError):
        raise ValueError("should be the least and the greatest value, such as [0, inf]") from None
    if not low <= high:
        raise ValueError(f"{low:g} is not below {high:g}")
    return low, high


def _alignment(value: Any) -> Any:
    if str(value) not in (str(1 << bits) for bits in range(9)):
        raise ValueError(f"should be a power of two, in bytes, of at most 256, not {value}")
    return value


def _status(value: Any) -> Any:
    return value if isinstance(value, dict) else {"ok": value}


@dataclass(frozen=True, kw_only=True)
class Status(Section):
    """What a C function's result means. Each value is a C++ expression."""

    ok: Names = field(default_factory=lambda: ["0"])
    unsupported: Names = field(default_factory=list)
    message: Text | None = None  # the text for `status`


def _saved(value: Any) -> Any:
    return value if isinstance(value, dict) else {"shape": value}


def _requests(value: Any) -> Any:
    """In a list, YAML reads a bare `null` as nothing."""
    listed = isinstance(value, list)
    return split_names(["null" if one is None else one for one in value] if listed else value)


@dataclass(frozen=True, kw_only=True)
class Saved(Section):
    """A tensor that the forward call writes for the backward call. Each value is an expression."""

    shape: Text
    dtype: Text = "float32"


@dataclass(frozen=True, kw_only=True)
class BindingEntry(Section):
    call: Text
    name: Text | None = None
    dtypes: Dtypes
    other_dtypes: Dtypes | None = None
    dtypes_reason: Text | None = None
    modes: Names = field(default_factory=lambda: ["default"])
    adapter: Text | None = None
    gradients: bool = False
    backward: Text | None = None
    saved: dict[str, Annotated[Saved, Parsed(_saved, shorthand=True)]] = field(default_factory=dict)
    grad_req: Annotated[list[Annotated[str, choice("grad_req", *REQUESTS)]], Parsed(_requests)] = (
        field(default_factory=list)
    )
    in_place: Table = field(default_factory=dict)
    status: Annotated[Status, Parsed(_status, shorthand=True)] | None = None
    steps: Table = field(default_factory=dict)
    storage: Table = field(default_factory=dict)
    input_dtypes: Table = field(default_factory=dict)
    views: Annotated[list[Annotated[str, choice("view", *VIEWS)]], Parsed(split_names)] = field(
        default_factory=list
    )
    gradient_views: bool = False
    forms: Annotated[list[Annotated[str, choice("form", *FORMS)]], Parsed(split_names)] = field(
        default_factory=list
    )
    rejects: Annotated[
        list[Annotated[str, choice("kind of invalid input", *REJECTS)]], Parsed(split_names)
    ] = field(default_factory=list)
    ranks: Annotated[
        dict[str, Annotated[list[int], Parsed(_ranks)]], Parsed(_by_input, shorthand=True)
    ] = field(default_factory=dict)
    broadcast: bool = True
    empty: bool = True
    attrs: dict[str, Any] = field(default_factory=dict)
    domain: Annotated[
        dict[str, Annotated[tuple[Any, Any], Parsed(_span)]], Parsed(_by_input, shorthand=True)
    ] = field(default_factory=dict)
    alignment: Annotated[int, Parsed(_alignment)] = 1
    overread: Annotated[int, at_least(0)] = 0
    limits_reason: Text | None = None
    unsupported: Annotated[list[Unsupported], Parsed(one_or_more)] = field(default_factory=list)
    differences: Annotated[list[Difference], Parsed(one_or_more)] = field(default_factory=list)
    precision: Annotated[list[DeclaredPrecision], Parsed(one_or_more)] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class BindingsPart(Section):
    """A file in `bindings/`."""

    format: FormatVersion
    macros: str = ""
    anchors: Any = None  # a place to define YAML anchors
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)
    excluded: dict[str, Text] = field(default_factory=dict)
    operators: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class FileSlot(Section):
    """A native file that a target may hand to the library, under a key of this slot's name."""

    pattern: Text  # finds the file in a build's package
    env: Text | None = None  # a variable that gets its path
    required: bool = False


@dataclass(frozen=True, kw_only=True)
class Runtime(Section):
    """What a worker needs to know, apart from the operators."""

    language: Annotated[str, choice("language", "c++", "c", "python")] = "c++"
    prelude: str = ""
    prelude_files: Strings = field(default_factory=list)
    setup: str = ""
    teardown: str = ""
    version: str = ""
    options: Names = field(default_factory=list)
    files: dict[str, FileSlot] = field(default_factory=dict)
    env: Table = field(default_factory=dict)
    check_env: Table = field(default_factory=dict)
    watched_env: Names = field(default_factory=list)
    # C++
    headers: Strings = field(default_factory=list)
    declarations: str = ""
    include_dirs: Strings = field(default_factory=list)
    link: Strings = field(default_factory=list)
    ctypes: Table = field(default_factory=dict)
    # Python
    import_dirs: Strings = field(default_factory=list)
    inventory: str = ""
    fork: bool = False
    reproducer: Annotated[str, choice("reproducer", "torch")] | None = None
    compiles: Text | None = None  # a condition on `options`
    requires_python: str = ""
    platforms: str = ""
    packages: Strings = field(default_factory=list)
    gpu_packages: Strings = field(default_factory=list)
    constraints: Strings = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class BindingsFile(Runtime, BindingsPart):
    """`bindings.yaml`."""

    framework: Annotated[str, choice("framework", "torch", "triton")] | None = None
    based_on: Text | None = None
    source: Text | None = None
    operator_files: Strings | None = None


@dataclass(frozen=True, kw_only=True)
class WitnessEntry(Section):
    dtype: Text
    inputs: dict[str, Any] = field(default_factory=dict)
    shapes: dict[str, Any] = field(default_factory=dict)
    attrs: str = ""
    grad: Text | None = None
    cotangent: float | None = None  # every value of it, in place of 1, 2, 3…
    view: Annotated[str, choice("view", *VIEWS)] | None = None
    form: Text | None = None
    exact: bool = False  # its values are small integers, whose sums must be exact
    tails: bool = False  # it is held relatively, as the recipe `tails` is
    earlier: Text | None = None  # a program, whose result takes the place of the first input
    intermittent: bool = False  # the defect shows only now and then, so the witness may pass


@dataclass(frozen=True, kw_only=True)
class IssueEntry(Section):
    id: Text
    cause: Text | None = None  # the root cause, which entries may share; by default the id
    minor: bool = False  # few users would meet it, or mind
    calls: Names
    ops: Names = field(default_factory=list)
    modes: Names = field(default_factory=list)
    versions: str = ""
    device: Annotated[str, choice("device", "cpu", "gpu")] | None = None
    target: Text | None = None
    checks: Annotated[list[Literal["forward", "gradient", "distribution"]], Parsed(split_names)] = (
        field(default_factory=list)
    )
    kind: Annotated[list[Literal[WrongAnswer, NoAnswer]], Parsed(split_names)]
    when: Text | None = None
    where: Text | None = None
    arbitrary: Text | None = None  # why `where` cannot say what the wrong answer is
    message: Text | None = None
    signal: Text | None = None
    reason: Annotated[str, Parsed(_reason)]
    witness: WitnessEntry


@dataclass(frozen=True, kw_only=True)
class IssuesFile(Section):
    format: FormatVersion
    anchors: Any = None
    issues: Annotated[list[IssueEntry], Parsed(one_or_more)] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class LiteralTensor(Section):
    step: Annotated[int, at_least(1)] = 1
    shape: Text
    values: Names = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class RegressionFile(Section):
    """A file in `regressions/`."""

    format: FormatVersion
    case: Text
    seed: Annotated[int, at_least(0)] = 0
    inputs: list[LiteralTensor] = field(default_factory=list)
