"""Reading the `operators` of a bindings file."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from itertools import product
from typing import Any

from opgate.catalog import Catalog
from opgate.data import forms
from opgate.documents.check import checked
from opgate.documents.fields import split_names
from opgate.documents.reader import Document, Where
from opgate.dtypes import ALL, COMMON, SCALARS
from opgate.errors import UserError, unknown
from opgate.library import backward, calls, conditions, limits, operands, status, steps
from opgate.library.model import Binding
from opgate.library.schema import BindingEntry, BindingsPart, Runtime
from opgate.spec.operator import Operator

_LISTS = ("unsupported", "differences", "precision")


@contextmanager
def blamed_on(document: Document, where: Where) -> Iterator[None]:
    """Give a mistake the place in a user's file that caused it."""
    try:
        yield
    except (ValueError, UserError) as error:
        raise document.error(where, str(error)) from None


def with_defaults(defaults: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """An entry's keys replace the defaults, but its declarations add to them."""
    merged = {**defaults, **own}
    for key in _LISTS:
        if key in defaults and key in own:
            merged[key] = [*_flat(own[key]), *_flat(defaults[key])]
        elif key in merged:
            merged[key] = _flat(merged[key])
    return merged


def _with_presets(part: BindingsPart, own: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults, then each preset that the entry uses, and then its own keys."""
    merged = with_defaults(part.defaults, {})
    for name in split_names(own.get("use", merged.get("use"))):
        if not isinstance(name, str) or name not in part.presets:
            raise ValueError(unknown("preset", name, part.presets))
        merged = with_defaults(merged, part.presets[name])
    return {key: value for key, value in with_defaults(merged, own).items() if key != "use"}


def _flat(value: Any) -> list[Any]:
    if not isinstance(value, list):
        return [] if value is None else [value]
    return [item for part in value for item in _flat(part)]


def read_bindings(
    document: Document, part: BindingsPart, runtime: Runtime, catalog: Catalog, file: str
) -> Iterator[tuple[Binding, Where]]:
    keys = ["use", *(field.name for field in fields(BindingEntry))]
    for key in part.defaults.keys() - set(keys):
        raise document.error(("defaults", key), unknown("key", key, keys))
    for selector, value in part.operators.items():
        with blamed_on(document, ("operators", selector)):
            names = catalog.select(split_names(selector))
        for place, raw in enumerate(value if isinstance(value, list) else [value]):
            where: Where = ("operators", selector, *[place] * isinstance(value, list))
            own = raw if isinstance(raw, dict) else {} if raw is None else {"call": raw}
            with blamed_on(document, (*where, "use")):
                merged = _with_presets(part, own)
            merged = {"call": steps.CALL, **merged} if "steps" in merged else merged
            entry = checked(BindingEntry, document, merged, where)
            if entry.in_place:  # what it overwrites cannot be read a second time
                kept = [one for one in entry.forms if one not in ("twice", "repeat")]
                entry = replace(entry, forms=kept)
            ops = list(map(catalog.operator, names))
            for key, why in backward.misplaced_keys(entry, ops, runtime):
                raise document.error((*where, key), why)
            if entry.status and runtime.language == "python":
                raise document.error((*where, "status"), "is for C and C++; Python raises")
            _check_steps(document, where, entry, ops, runtime)
            line = document.line((*where, "call")) or 1
            for op in ops:
                _check_entry(document, where, entry, op)
                with blamed_on(document, where):
                    limited = [*limits.conditions(op, entry), *entry.unsupported]
                draft = Binding(op.name, "", replace(entry, unsupported=limited), {}, file, line)
                with blamed_on(document, (*where, "storage")):
                    draft = operands.with_storage(op, draft, catalog)
                with blamed_on(document, (*where, "input_dtypes")):
                    draft = operands.with_input_dtypes(op, draft)
                with blamed_on(document, (*where, "precision")):
                    draft = operands.with_roundings(op, draft, catalog)
                with blamed_on(document, (*where, "call") if raw is own else where):
                    binding = _rendered(op, draft, part.macros, runtime, catalog)
                with blamed_on(document, (*where, "backward")):
                    binding = backward.with_backward(op, binding, part.macros, runtime)
                yield _with_lines(binding, document, where), where


def _check_steps(
    document: Document, where: Where, entry: BindingEntry, ops: list[Operator], runtime: Runtime
) -> None:
    if entry.steps and not (
        runtime.language == "python" and all(op.family == "graph" for op in ops)
    ):
        raise document.error((*where, "steps"), "is for the graph operators of a Python library")
    for name, spelling in entry.steps.items():
        with blamed_on(document, (*where, "steps", name)):
            steps.check(name, spelling)


def _with_lines(binding: Binding, document: Document, where: Where) -> Binding:
    if not (binding.entry.backward or binding.entry.saved):
        return binding
    saved = {name: document.line((*where, "saved", name)) or 1 for name in binding.entry.saved}
    line = document.line((*where, "backward")) or 1
    return replace(binding, backward_line=line, saved_lines=saved)


def _check_entry(document: Document, where: Where, entry: BindingEntry, op: Operator) -> None:
    names = conditions.case_names(op)

    def check(key: str, place: int, name: str, expression: str | None, valid: list[str]) -> None:
        if expression:
            with blamed_on(document, (*where, key, place, name)):
                conditions.check(expression, valid)

    for place, limit in enumerate(entry.unsupported):
        check("unsupported", place, "when", limit.when, names)
    for place, declared in enumerate(entry.precision):
        check("precision", place, "when", declared.when, names)
    for place, one in enumerate(entry.differences):
        # A C++ call is typed when it is rendered, so a dtype can depend on dtypes alone.
        types = [*conditions.TYPE_NAMES, "output", "want_dtype", *ALL]
        check("differences", place, "when", one.when, types if one.dtype else [*names, "output"])
        check("differences", place, "dtype", one.dtype, types)
        check("differences", place, "shape", one.shape, [*names, "output", "want_shape"])
        check("differences", place, "want", one.want, [*names, *conditions.ELEMENT_NAMES])
    for name, saved in entry.saved.items():
        with blamed_on(document, (*where, "saved", name)):
            backward.check_saved(op, name, saved)
    inputs = [tensor.name for tensor in op.tensors]
    for output, source in entry.in_place.items():
        if output not in op.outputs or source not in inputs:
            text = unknown("input", source, inputs)
            text = text if output in op.outputs else unknown("output", output, op.outputs)
            raise document.error((*where, "in_place", output), text)
    if entry.in_place and (clash := set(entry.forms) & set(forms.WRITING)):
        text = f"a call that is always `in_place` cannot have the form {min(clash)}"
        raise document.error((*where, "forms"), text)
    if not entry.modes:
        raise document.error((*where, "modes"), "must not be empty")


def _supported(op: Operator, entry: BindingEntry) -> list[tuple[str, ...]]:
    listed = [entry.dtypes]
    if op.other_dtypes:
        same_range = set(op.other_dtypes) == set(op.dtypes)
        # A library is taken to have a rare dtype only if it names it.
        usual = [one for one in op.other_dtypes if one in (*COMMON, *SCALARS, *entry.dtypes)]
        listed.append(entry.other_dtypes or (entry.dtypes if same_range else usual))
    choices = (
        [dtype for dtype in valid if dtype in given]
        for valid, given in zip(op.variables, listed, strict=True)
    )
    if not (supported := list(product(*choices))):
        raise ValueError(f"{op.name} is defined on {', '.join(op.dtypes)}, and none is listed")
    return supported


def _rendered(
    op: Operator, draft: Binding, macros: str, runtime: Runtime, catalog: Catalog
) -> Binding:
    entry = draft.entry
    storages = {name: catalog.storage(one) for name, one in entry.storage.items()}
    bodies, names = {}, set()
    supported = _supported(op, entry)
    # Rendering is most of the time that a large library takes to load.
    typed = runtime.language == "c++" or calls.uses_dtypes(f"{entry.call} {entry.name} {macros}")
    for variables in supported if typed else supported[:1]:
        outputs = draft.output_dtypes(op, variables)
        taken = op.with_input_dtypes(variables, entry.input_dtypes)
        context = calls.context(taken, variables, outputs, runtime, entry.in_place, storages)
        for tensor, kind in entry.storage.items():
            context[tensor].storage = kind
        if entry.saved:
            context |= calls.saved_context(backward.saved_dtypes(op, entry, variables), runtime)
        code = calls.render(entry.call, macros, context)
        body = calls.statements(code, runtime.language)
        bodies[variables] = status.checked(body, entry.status) if entry.status else body
        names.add(
            calls.render(entry.name, macros, context) if entry.name else calls.called(code, op)
        )
    bodies = bodies if typed else dict.fromkeys(supported, bodies[supported[0]])
    if runtime.language == "python" and draft.is_given_outputs:
        _check_writes(op, bodies.values())
    name = names.pop() if len(names) == 1 else None
    if op.optional:
        used = [calls.names_used(body, runtime.language) for body in bodies.values()]
        used += (calls.names_used(one.when, "python") for one in entry.unsupported)
        unused = limits.unused(op, frozenset().union(*used))
        entry = replace(entry, unsupported=[*unused, *entry.unsupported])
    return replace(draft, name=name or op.name, entry=entry, bodies=bodies)


def _check_writes(op: Operator, bodies: Iterable[str]) -> None:
    for body, output in product(bodies, op.outputs):
        if output in (*op.attributes, *(one.name for one in op.tensors)):
            raise ValueError(f"{op.name} has an input named {output}, which hides its output")
        if output not in calls.names_used(body, "python"):
            raise ValueError(f"its `forms` give the call an output, so pass {{{{ {output} }}}} on")
