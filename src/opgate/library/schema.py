"""The keys of `bindings.yaml` and `known_issues.yaml`. Their docstrings make docs/keys/."""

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
    """Cases that the library documents it does not take. They are skipped."""

    when: Text
    """A condition on the case."""
    reason: Text
    """Where the library says so."""


@dataclass(frozen=True, kw_only=True)
class Difference(Section):
    """Documented behaviour that is not the catalog's. Each value is an expression."""

    when: Text = "True"
    """A condition on the case. The difference applies to gradients only if this mentions `grad`."""
    dtype: Text | None = None
    """The output's dtype. It and its `when` may use only dtypes, `output` and `want_dtype`."""
    shape: Text | None = None
    """Its shape, from `want_shape`."""
    want: Text | None = None
    """Its values, from `want`."""
    reason: Text
    """Where the library says so."""


@dataclass(frozen=True, kw_only=True)
class DeclaredPrecision(Precision, Section):
    """How precisely the library says that it computes."""

    normwise: Annotated[float, at_least(0)] = 0.0
    rounds: Table = field(default_factory=dict)
    """By input, the float format or storage type that the library converts it to before it
    computes. The reference rounds it in just that way. The answer for the unrounded input passes
    too. Such a binding has no gradient or large cases."""
    when: Text = "True"
    """A condition on the case."""
    reason: Text
    """Where the library says so."""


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
    """The codes that mean success."""
    unsupported: Names = field(default_factory=list)
    """The codes that skip the case."""
    message: Text | None = None
    """The text for an error. It may use `status`."""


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
    """From the attributes, and any tensor's `shape`, `ndim` and `size`."""
    dtype: Text = "float32"
    """A dtype, or `T`."""


@dataclass(frozen=True, kw_only=True)
class BindingEntry(Section):
    """How the library spells one operator."""

    call: Text
    """A Jinja template: C++ statements, or Python whose last expression is the result."""
    name: Text | None = None
    """The call's name in reports. By default, the first function that it calls."""
    dtypes: Dtypes
    """What it takes for `T`. Other dtypes are skipped. `pyint` and `pyfloat` are Python numbers."""
    other_dtypes: Dtypes | None = None
    """What it takes for `U`."""
    dtypes_reason: Text | None = None
    """Why it takes no others."""
    modes: Names = field(default_factory=lambda: ["default"])
    """Ways to run it, which the call or the adapter tells apart. Each further mode meets every
    call, dtype and recipe, but not every case."""
    adapter: Text | None = None
    """Python: the subclass of `Adapter` that makes its tensors."""
    gradients: bool = False
    """Python: whether the adapter gives gradients."""
    backward: Text | None = None
    """The library's own backward call."""
    saved: dict[str, Annotated[Saved, Parsed(_saved, shorthand=True)]] = field(default_factory=dict)
    """C++: tensors that `call` writes for `backward`, each with its shape. Their values are judged
    only through the gradients."""
    grad_req: Annotated[list[Annotated[str, choice("grad_req", *REQUESTS)]], Parsed(_requests)] = (
        field(default_factory=list)
    )
    """C++: what `backward` can do with a gradient's buffer: `write` it (the default), `add` to it,
    or take `null` in its place. A call that only adds gets zeros in the `write` cases."""
    in_place: Table = field(default_factory=dict)
    """`{output: input}`, for an output that overwrites an input."""
    status: Annotated[Status, Parsed(_status, shorthand=True)] | None = None
    """C++: the code that means success. It checks the last statement's value. Use
    `opgate_check(...)` for any other."""
    steps: Table = field(default_factory=dict)
    """Python: in place of `call`, how the library spells each step of a graph."""
    storage: Table = field(default_factory=dict)
    """`{tensor: storage type}`, for quantised tensors."""
    input_dtypes: Table = field(default_factory=dict)
    """`{input: dtype}`, for a float input whose dtype is not the others'. The library and the
    reference both get its values rounded to that. Such a binding has no large cases."""
    views: Annotated[list[Annotated[str, choice("view", *VIEWS)]], Parsed(split_names)] = field(
        default_factory=list
    )
    """The layouts that it takes, besides dense tensors."""
    gradient_views: bool = False
    """Whether its backward pass takes those too."""
    forms: Annotated[list[Annotated[str, choice("form", *FORMS)]], Parsed(split_names)] = field(
        default_factory=list
    )
    """Further ways to call it, such as in place or twice."""
    rejects: Annotated[
        list[Annotated[str, choice("kind of invalid input", *REJECTS)]], Parsed(split_names)
    ] = field(default_factory=list)
    """The kinds of invalid input that it must refuse."""
    ranks: Annotated[
        dict[str, Annotated[list[int], Parsed(_ranks)]], Parsed(_by_input, shorthand=True)
    ] = field(default_factory=dict)
    """Skips other ranks. Write `2`, `1-4`, or `{a: 2}` for one input."""
    broadcast: bool = True
    """If false, inputs of different shapes are skipped."""
    empty: bool = True
    """If false, inputs with no elements are skipped."""
    attrs: dict[str, Any] = field(default_factory=dict)
    """Skips other values of an attribute, as in `{axis: [-1, None]}`."""
    domain: Annotated[
        dict[str, Annotated[tuple[Any, Any], Parsed(_span)]], Parsed(_by_input, shorthand=True)
    ] = field(default_factory=dict)
    """Folds other values, and NaN, into this range, so no case is lost. Write `[0, inf]`, or `{y:
    [1, 8]}` for one input."""
    alignment: Annotated[int, Parsed(_alignment)] = 1
    """C++: every tensor starts at a multiple of so many bytes. By default, it is aligned only to
    its element."""
    overread: Annotated[int, at_least(0)] = 0
    """C++: so many bytes after a tensor may be read, but not written."""
    limits_reason: Text | None = None
    """Why it has these limits."""
    unsupported: Annotated[list[Unsupported], Parsed(one_or_more)] = field(default_factory=list)
    """Cases to skip."""
    differences: Annotated[list[Difference], Parsed(one_or_more)] = field(default_factory=list)
    """Documented answers that are not the catalog's."""
    precision: Annotated[list[DeclaredPrecision], Parsed(one_or_more)] = field(default_factory=list)
    """Documented departures from the usual precision."""


@dataclass(frozen=True, kw_only=True)
class BindingsPart(Section):
    """A file in `bindings/`."""

    format: FormatVersion
    """Always 1."""
    macros: str = ""
    """Jinja macros for the calls."""
    anchors: Any = None
    """A place to define YAML anchors."""
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Named sets of a binding's keys. A binding starts from those that it lists in `use`."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """Keys for each binding in this file. A binding's declarations add to these, and its other keys
    replace them."""
    excluded: dict[str, Text] = field(default_factory=dict)
    """`{call: reason}`, for calls of the `inventory` that are unbound on purpose."""
    operators: dict[str, Any] = field(default_factory=dict)
    """Each key names operators, families or globs, with commas. Its value is a call, a binding, or
    a list of those."""


@dataclass(frozen=True, kw_only=True)
class FileSlot(Section):
    """A native file that a target may hand to the library, under a key of this slot's name."""

    pattern: Text
    """Finds the file in a build's package."""
    env: Text | None = None
    """A variable that gets its path. It is an error if the library then does not load it."""
    required: bool = False
    """Whether every target must give it."""


@dataclass(frozen=True, kw_only=True)
class Runtime(Section):
    """What a worker needs to know, apart from the operators."""

    language: Annotated[str, choice("language", "c++", "c", "python")] = "c++"
    """`c++`, `c` or `python`. With `c`, calls are still C++, but the headers need no `extern
    "C"`."""
    prelude: str = ""
    """Code that the calls share."""
    prelude_files: Strings = field(default_factory=list)
    """Files or globs of such code. They come first."""
    setup: str = ""
    """Statements that run once in each worker. They have `options`, `files`, `facts` (which the
    report shows) and `gpu`; in C++, `opgate::options` and so on, and `opgate::on_gpu`. Raise
    `Unavailable` for a missing prerequisite. On a GPU target, Python must set `facts["gpu"]`."""
    teardown: str = ""
    """Statements that run once, when the target is probed. Other workers are killed."""
    version: str = ""
    """An expression that gives the library's version, as text."""
    options: Names = field(default_factory=list)
    """The names that a target's `options` may have."""
    files: dict[str, FileSlot] = field(default_factory=dict)
    """Native files that a target may hand to the library, each under its own key."""
    env: Table = field(default_factory=dict)
    """Variables for the worker."""
    check_env: Table = field(default_factory=dict)
    """Variables that only help to find faults. `bench` leaves them out."""
    watched_env: Names = field(default_factory=list)
    """Globs of inherited variables that change results, among the few that opgate ignores."""
    headers: Strings = field(default_factory=list)
    """C++: what to include."""
    declarations: str = ""
    """C++: prototypes, for functions that have no header."""
    include_dirs: Strings = field(default_factory=list)
    """C++: further folders of headers."""
    link: Strings = field(default_factory=list)
    """C++: CMake targets of the project, system libraries, or files in this folder."""
    ctypes: Table = field(default_factory=dict)
    """C++: the C type of a dtype. By default, a 16-bit float is `uint16_t` and an 8-bit one
    `uint8_t`."""
    import_dirs: Strings = field(default_factory=list)
    """Python: folders in which imports look first."""
    inventory: str = ""
    """Python: an expression that lists the library's own operators, each as a list of its names.
    The report measures coverage against it."""
    fork: bool = False
    """Python: the library works in a forked process, so a crashed worker is replaced in
    milliseconds."""
    reproducer: Annotated[str, choice("reproducer", "torch")] | None = None
    """Python: with `torch`, a plain case of up to 600 values gets a reproducer of a few lines of
    PyTorch."""
    compiles: Text | None = None
    """Python: a condition on `options`, under which the target is a compiled one."""
    requires_python: str = ""
    """Python: a version specifier."""
    platforms: str = ""
    """Python: an environment marker. Elsewhere, the target is not run."""
    packages: Strings = field(default_factory=list)
    """Python: what uv installs, unless the target gives `packages` or `python`."""
    gpu_packages: Strings = field(default_factory=list)
    """Python: what it installs for a GPU target."""
    constraints: Strings = field(default_factory=list)
    """Python: limits on the versions of other packages."""


@dataclass(frozen=True, kw_only=True)
class BindingsFile(Runtime, BindingsPart):
    """`bindings.yaml`."""

    framework: Annotated[str, choice("framework", "torch", "triton")] | None = None
    """`torch` or `triton`, for functions on torch tensors. It installs PyTorch 2.13.0 (and Triton
    3.7.1), checks gradients in float16, bfloat16 and float32, and gives calls `torch`, `F`, `np`
    and `DEVICE`. The library's own keys replace these."""
    based_on: Text | None = None
    """A library whose settings are the defaults of this one's. Its bindings are not taken."""
    source: Text | None = None
    """The folder of the CMake project, if it is not this one."""
    operator_files: Strings | None = None
    """Files or globs that define the library's own operators, in place of `operators.py`."""


@dataclass(frozen=True, kw_only=True)
class WitnessEntry(Section):
    """The smallest input that shows a defect. It runs through every call that its issue names."""

    dtype: Text
    """As in a case id."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """Each input's values."""
    shapes: dict[str, Any] = field(default_factory=dict)
    """By input, a shape that its values repeat to fill."""
    attrs: str = ""
    """As in a case id."""
    grad: Text | None = None
    """`write`, `add` or `null`, for a defect of the gradient. The buffers hold 0.5."""
    cotangent: float | None = None
    """One value for the whole cotangent. By default, it is 1, 2, 3 and so on."""
    view: Annotated[str, choice("view", *VIEWS)] | None = None
    """A layout for the inputs. One whose values do not repeat as the view needs stays dense."""
    form: Text | None = None
    """A form of the call."""
    exact: bool = False
    """Its values are small integers, whose sums must be exact."""
    tails: bool = False
    """It is held relatively, as the recipe `tails` is."""
    earlier: Text | None = None
    """The id of a program, whose result takes the place of the first input."""
    intermittent: bool = False
    """The defect shows only now and then, so the witness may pass. The issue then never goes stale.
    Its `when` must hold for the case that fails, whichever case is to blame."""


@dataclass(frozen=True, kw_only=True)
class IssueEntry(Section):
    """A defect: which cases fail, and what they give instead."""

    id: Text
    """Its name, of letters, digits, `.`, `_` and `-`."""
    cause: Text | None = None
    """A name for the root cause, which entries may share. By default, the id."""
    minor: bool = False
    """Few users would meet it, or mind."""
    calls: Names
    """The calls that have it."""
    ops: Names = field(default_factory=list)
    """Narrows it to some of their operators."""
    modes: Names = field(default_factory=list)
    """Narrows it to some modes."""
    versions: str = ""
    """A version specifier."""
    device: Annotated[str, choice("device", "cpu", "gpu")] | None = None
    """`cpu` or `gpu`."""
    target: Text | None = None
    """A condition on the target."""
    checks: Annotated[list[Literal["forward", "gradient", "distribution"]], Parsed(split_names)] = (
        field(default_factory=list)
    )
    """The checks that it explains, besides its witness's own."""
    kind: Annotated[list[Literal[WrongAnswer, NoAnswer]], Parsed(split_names)]
    """How it fails: one or more of a record's kinds. No other kind is explained. Each case of a
    `crash` gets a fresh worker."""
    when: Text | None = None
    """A condition that picks the cases. It or `where` is required."""
    where: Text | None = None
    """A condition that picks the wrong elements, and says what they hold. All others must still be
    right."""
    arbitrary: Text | None = None
    """Why `where` cannot say what the wrong answer is, as with a race. Any value then passes
    there."""
    message: Text | None = None
    """A regular expression for the error. `raises` needs it."""
    signal: Text | None = None
    """The signal of a crash."""
    reason: Annotated[str, Parsed(_reason)]
    """What is wrong with the library."""
    witness: WitnessEntry
    """An input that must fail in this way."""


@dataclass(frozen=True, kw_only=True)
class IssuesFile(Section):
    """`known_issues.yaml`, or a file in `known_issues/`."""

    format: FormatVersion
    """Always 1."""
    anchors: Any = None
    """A place to define YAML anchors."""
    issues: Annotated[list[IssueEntry], Parsed(one_or_more)] = field(default_factory=list)
    """The entries."""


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
