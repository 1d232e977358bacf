"""A library as the rest of the pipeline sees it, once its files have been read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from opgate import files
from opgate.catalog import Catalog
from opgate.data import forms
from opgate.dtypes import ALL, Array, canonical
from opgate.library import conditions, limits
from opgate.library.conditions import Scope
from opgate.library.schema import BindingEntry, DeclaredPrecision, IssueEntry, Runtime
from opgate.oracle.precision import Precision
from opgate.results.run import Declaration, Definition
from opgate.spec.operator import Operator
from opgate.spec.program import Program

VALUE_KINDS = ("value", "nonfinite")
_USUAL = Precision()


@dataclass(frozen=True)
class Binding:
    """One way to call one operator."""

    op: str
    name: str
    entry: BindingEntry
    bodies: Mapping[tuple[str, ...], str]  # the rendered call, by the dtypes it supports
    file: str  # relative to the library's folder
    line: int
    derived: Mapping[str, Any] = field(default_factory=dict)  # its storages' attributes, with types
    storage_digest: str = ""
    backward_bodies: Mapping[tuple[str, ...], str] = field(default_factory=dict)
    backward_line: int = 0
    saved_lines: Mapping[str, int] = field(default_factory=dict)

    @property
    def code(self) -> list[tuple[int, str]]:
        """Every rendered call, forward and backward, with its line."""
        forward = [(self.line, body) for body in self.bodies.values()]
        return forward + [(self.backward_line, body) for body in self.backward_bodies.values()]

    @cached_property
    def digest(self) -> str:
        bodies = sorted(self.bodies.items()), sorted(self.backward_bodies.items())
        return files.digest(self.name, self.entry, bodies, self.storage_digest)

    def function(self, variables: Sequence[str]) -> str:
        """What the worker calls this binding for these dtypes."""
        return f"{self.op}/{self.name}/{'+'.join(variables)}"

    @cached_property
    def promises(self) -> list[str]:
        return [*self.entry.forms, *self.entry.rejects]

    @property
    def is_given_outputs(self) -> bool:
        """Whether a Python call has a parameter for each output, as a C++ call always has."""
        return bool(set(self.entry.forms) & set(forms.WRITING))

    def takes(
        self,
        variables: tuple[str, ...],
        grad: str | None,
        view: str | None = None,
        form: str | None = None,
    ) -> bool:
        entry = self.entry
        return (
            variables in self.bodies
            and (not grad or entry.gradients)
            and view in (None, *entry.views)
            and (not (grad and view) or entry.gradient_views)
            and (not form or forms.promise(form) in self.promises)
        )

    def refusal(self, scope: Scope) -> str | None:
        """Why the library does not take this case, if it does not."""
        limits = self.entry.unsupported
        return next((one.reason for one in limits if conditions.holds(one.when, scope)), None)

    def is_absent(self, scope: Scope) -> bool:
        """Whether a limit says that this version of the library lacks the call altogether."""
        limits = (one for one in self.entry.unsupported if conditions.asks_only_version(one.when))
        return any(conditions.holds(one.when, scope) for one in limits)

    def precision(self, scope: Scope) -> Precision:
        precision = _USUAL
        for declared in self.entry.precision:
            if conditions.holds(declared.when, scope):
                precision = replace(precision, **_changes(declared))
        return precision

    def rounds(self, scope: Scope) -> dict[str, str]:
        """The inputs that the library rounds itself, each with its format or storage type."""
        declared = (one for one in self.entry.precision if one.rounds)
        holding = (one for one in declared if conditions.holds(one.when, scope))
        return {name: kind for one in holding for name, kind in one.rounds.items()}

    def output_dtypes(self, op: Operator, variables: Sequence[str]) -> list[str]:
        """The catalog's output dtypes, but for documented differences."""
        result = op.output_dtypes(variables)
        for difference in (one for one in self.entry.differences if one.dtype):
            for place, output in enumerate(op.outputs):
                scope = {**conditions.type_scope(op, variables), "output": output}
                scope["want_dtype"] = result[place]
                if conditions.holds(difference.when, scope):
                    scope |= {name: name for name in ALL}
                    result[place] = canonical(conditions.evaluate(str(difference.dtype), scope))
        return result

    def declarations(self) -> list[Declaration]:
        def declared(kind: Any, what: Mapping[str, Any], when: str, reason: str) -> Declaration:
            text = ", ".join(f"{key}: {value}" for key, value in what.items() if value is not None)
            text += "" if when == "True" else f" when {when}"
            return Declaration(self.op, self.name, kind, text.strip(), reason)

        entry = self.entry
        changed = limits.described(entry)
        return [
            *[declared("limit", changed, "True", entry.limits_reason or "")] * bool(changed),
            *(declared("unsupported", {}, one.when, one.reason) for one in entry.unsupported),
            *(
                declared("precision", _changes(one) | _rounded(one), one.when, one.reason)
                for one in entry.precision
            ),
            *(
                declared(
                    "difference",
                    {"dtype": one.dtype, "shape": one.shape, "want": one.want},
                    one.when,
                    one.reason,
                )
                for one in entry.differences
            ),
        ]


def _changes(declared: DeclaredPrecision) -> dict[str, Any]:
    values = {one.name: getattr(declared, one.name) for one in fields(Precision)}
    return {name: value for name, value in values.items() if value != getattr(_USUAL, name)}


def _rounded(declared: DeclaredPrecision) -> dict[str, Any]:
    each = (f"{name} to {kind}" for name, kind in declared.rounds.items())
    return {"rounds": " and ".join(each) or None}


@dataclass(frozen=True)
class Witness:
    """The smallest literal input that shows a defect."""

    variables: tuple[str, ...]
    inputs: Sequence[Array]
    attrs: Mapping[str, Any]
    grad: str | None
    earlier: Program | None = None
    view: str | None = None
    exact: bool = False
    form: str | None = None


@dataclass(frozen=True)
class KnownIssue:
    """A known issue, as it bears on one operator."""

    entry: IssueEntry
    op: str
    calls: Sequence[str]
    witness: Witness
    checks: Sequence[str]

    @property
    def case_id(self) -> str:
        return f"{self.op}[witness={self.entry.id}]"

    @cached_property
    def digest(self) -> str:
        return files.digest(self.entry)

    @property
    def cause(self) -> str:
        return self.entry.cause or self.entry.id

    @property
    def accepts_any_answer(self) -> bool:
        """It is about wrong values, and says neither what they are nor why it cannot."""
        entry = self.entry
        described = entry.arbitrary or conditions.looks_at_answer(entry.where)
        return bool(set(entry.kind) & set(VALUE_KINDS)) and not described

    @property
    def condition(self) -> str:
        keys = ("versions", "device", "target", "when", "where", "message", "signal")
        return "; ".join(f"{key}: {text}" for key in keys if (text := getattr(self.entry, key)))

    @property
    def witness_text(self) -> str:
        witness = self.entry.witness
        inputs = [f"{name}={values}" for name, values in witness.inputs.items()]
        inputs += [f"{name} of shape {shape}" for name, shape in witness.shapes.items()]
        parts = [witness.dtype, *inputs, witness.attrs, witness.grad and f"grad={witness.grad}"]
        parts += [
            f"cotangent={witness.cotangent}" * (witness.cotangent is not None),
            "exact" * witness.exact,
            "tails" * witness.tails,
            "intermittent" * witness.intermittent,
            witness.view and f"view={witness.view}",
            witness.form and f"form={witness.form}",
            witness.earlier and f"after {witness.earlier}",
        ]
        return ", ".join(filter(None, parts)).replace("'", "")

    def concerns(self, call: str, mode: str) -> bool:
        return call in self.calls and (not self.entry.modes or mode in self.entry.modes)

    def applies_to(self, target: Scope) -> bool:
        entry = self.entry
        return (
            entry.device in (None, target["device"])
            and target["version"](entry.versions)
            and conditions.holds(entry.target, target)
        )


@dataclass(frozen=True)
class Regression:
    """A case or a program that the library's folder keeps, with its inputs as they were."""

    name: str
    program: Program
    seed: int  # of its cotangents
    inputs: Sequence[Sequence[Array]]  # by step
    digest: str

    @property
    def op(self) -> str:
        return self.program.steps[-1].op

    @property
    def case_id(self) -> str:
        return f"{self.op}[regression={self.name}]"


@dataclass(frozen=True)
class Library:
    name: str
    folder: Path
    source: Path | None  # of its CMake project
    runtime: Runtime | None = None  # None: a CMake project with no bindings
    prelude: str = ""  # the prelude files' text, and then the inline prelude
    bindings: Mapping[str, Sequence[Binding]] = field(default_factory=dict)
    issues: Sequence[KnownIssue] = ()
    own_files: Sequence[Path] = ()  # those that describe the library to opgate
    excluded: Mapping[str, str] = field(default_factory=dict)  # a call, and why it is not bound
    regressions: Sequence[Regression] = ()
    key: str = ""  # under which its bindings and known issues may be cached
    catalog: Catalog = field(default_factory=Catalog)
    definitions: Mapping[str, Definition] = field(default_factory=dict)  # of the bound operators

    @property
    def operators(self) -> Mapping[str, Operator]:
        """Those that it binds, or is expected to. Another library's own are not expected of it."""
        usual = self.catalog.usual
        if self.bindings.keys() <= usual.keys():
            return usual
        known = self.catalog.everything.items()
        return {name: op for name, op in known if name in usual or name in self.bindings}

    @property
    def language(self) -> str | None:
        return self.runtime.language if self.runtime else None

    @property
    def import_dirs(self) -> list[Path]:
        """Where its Python modules are looked for first."""
        names = self.runtime.import_dirs if self.runtime else []
        return [(self.folder / Path(name).expanduser()).resolve() for name in names]

    @property
    def worker(self) -> Runtime:
        assert self.runtime, "only a library with bindings becomes a target"
        return self.runtime
