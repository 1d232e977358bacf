"""Reading known issues, and holding each to being narrow and having a witness."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from packaging.specifiers import SpecifierSet

from opgate import dtypes
from opgate.cases import compiled, sizes
from opgate.catalog import Catalog
from opgate.data import forms
from opgate.documents.reader import Document, Where
from opgate.dtypes import FLOATS, Array
from opgate.errors import unknown
from opgate.library import conditions
from opgate.library.bindings import blamed_on
from opgate.library.model import VALUE_KINDS, Binding, KnownIssue, Witness
from opgate.library.schema import IssueEntry, WitnessEntry
from opgate.oracle.gradient import REQUESTS
from opgate.spec.case import parse_attrs, parse_shape
from opgate.spec.operator import Operator

ELEMENT_KINDS = (*VALUE_KINDS, "unwritten")


def read_issue(
    document: Document,
    where: Where,
    entry: IssueEntry,
    bindings: Mapping[str, Sequence[Binding]],
    catalog: Catalog,
) -> Iterator[KnownIssue]:
    with blamed_on(document, where):
        _check_narrow(entry)
    with blamed_on(document, (*where, "versions")):
        SpecifierSet(entry.versions)
    with blamed_on(document, (*where, "ops")):
        for name in entry.ops:
            catalog.operator(name)
    bound = [one for name in entry.ops or bindings for one in bindings.get(name, ())]
    for call in set(entry.calls) - {one.name for one in bound}:
        raise document.error((*where, "calls"), unknown("call", call, {one.name for one in bound}))
    concerned = [one for one in bound if one.name in entry.calls]
    modes = {mode for one in concerned for mode in one.entry.modes} | {*compiled.MODES}
    for mode in set(entry.modes) - modes:
        raise document.error((*where, "modes"), unknown("mode", mode, modes))

    ops = list(map(catalog.operator, dict.fromkeys(one.op for one in concerned)))
    # One witness serves every operator of its issue, and each takes the inputs that it has.
    inputs = [tensor.name for op in ops for tensor in op.tensors]
    most = max(len(op.variables) for op in ops)
    for op in ops:
        names = conditions.case_names(op)
        for key, expression, valid in (
            ("target", entry.target, conditions.TARGET_NAMES),
            ("when", entry.when, names),
            ("where", entry.where, [*names, *conditions.WHERE_NAMES]),
        ):
            with blamed_on(document, (*where, key)):
                conditions.check(expression or "True", valid)
        own = [one for one in concerned if one.op == op.name]
        with blamed_on(document, (*where, "witness")):
            witness = _witness(op, entry.witness, inputs, most, catalog)
            for one in own:
                if not one.takes(witness.variables, witness.grad, witness.view, witness.form):
                    what = f"{'gradients in ' if witness.grad else ''}{entry.witness.dtype}"
                    what += f" in the view {witness.view}" * bool(witness.view)
                    what += f" in the form {witness.form}" * bool(witness.form)
                    raise ValueError(f"{one.name} is not bound for {what}")
            for step in witness.earlier.steps if witness.earlier else ():
                if step.op not in bindings:
                    raise ValueError(f"the library has no binding for {step.op}")
        checks = [*entry.checks, op.check_of(witness.grad, witness.form)]
        yield KnownIssue(entry, op.name, [one.name for one in own], witness, checks)


def _check_narrow(entry: IssueEntry) -> None:
    if not re.fullmatch(r"[\w.-]+", entry.id):
        raise ValueError("an id is made of letters, digits, '.', '_' and '-'")
    if entry.cause and not re.fullmatch(r"[\w.-]+", entry.cause):
        raise ValueError("a cause is a name made of letters, digits, '.', '_' and '-'")
    if entry.arbitrary and not set(entry.kind) & set(VALUE_KINDS):
        raise ValueError("`arbitrary` is about wrong values: it needs the kind value or nonfinite")
    if not entry.calls:
        raise ValueError("name the calls that have this defect")
    if not (entry.when or entry.where):
        raise ValueError("say which inputs have this defect, with `when` or `where`")
    if not entry.kind:
        raise ValueError("name the kind of failure")
    for kind in entry.kind:
        if not entry.when and kind not in ELEMENT_KINDS:
            raise ValueError(f"`where` picks elements, and a {kind} failure has none; use `when`")
    if "raises" in entry.kind and not entry.message:
        raise ValueError("say which error is raised, with `message`")
    try:
        re.compile(entry.message or "")
    except re.error as error:
        raise ValueError(f"`message` is not a regular expression: {error}") from None


def _witness(
    op: Operator, entry: WitnessEntry, names: Sequence[str], most: int, catalog: Catalog
) -> Witness:
    variables = tuple(map(dtypes.canonical, entry.dtype.split("+")))
    if len(variables) == most:
        # One defect may span operators with one type variable and with two.
        variables = variables[: len(op.variables)]
    attrs = parse_attrs(entry.attrs)
    op.check_call(variables, attrs)
    for name in (entry.inputs.keys() | entry.shapes.keys()) - set(names):
        raise ValueError(unknown(f"input of {op.name}", name, names))
    given: list[tuple[str, Any]] = []
    for tensor in op.tensors:
        values = entry.inputs.get(tensor.name)
        values = "1" if values is None and tensor.name in entry.shapes else values
        if values is None and tensor.default is tensor.empty:
            raise ValueError(f"{op.name} needs the input {tensor.name}")
        if values is not None:
            variadic = tensor.kind is tensor.VAR_POSITIONAL
            given += [
                (tensor.name, one)
                for one in (values if variadic and isinstance(values, list) else [values])
            ]
    inputs = []
    for (name, values), dtype in zip(given, op.input_dtypes(variables, len(given)), strict=True):
        array = literal(values, dtype)
        if name in entry.shapes:
            # The values repeat to fill the shape, so that a long or empty witness stays short.
            shape = entry.shapes[name]
            array = np.resize(array, parse_shape(str(shape).replace("'", "")))
        inputs.append(array)
    if reason := op.why_impossible([x.shape for x in inputs], attrs):
        raise ValueError(f"the witness is impossible: {reason}")
    if entry.grad and not set(entry.grad.split("+")) <= set(REQUESTS):
        raise ValueError(unknown("grad", entry.grad, REQUESTS))
    if entry.grad and not any(op.differentiated(variables, len(inputs))):
        raise ValueError(f"{op.name} has no gradient for {entry.dtype}")
    if entry.tails and not op.tail_data(variables, [x.shape for x in inputs], entry.grad):
        raise ValueError(f"{op.name} has no `tails` for such a call")
    if entry.cotangent is not None and not entry.grad:
        raise ValueError("a witness with a `cotangent` needs `grad`")
    if entry.earlier and (entry.grad or not inputs):
        raise ValueError("a witness with `earlier` needs a first input, and has no gradient")
    if entry.form and entry.form not in forms.FORMS and not forms.spoiling(entry.form):
        raise ValueError(unknown("form", entry.form, forms.FORMS))
    if reason := forms.why_not_together(entry.grad, entry.view, entry.form):
        raise ValueError(reason)
    if entry.earlier and entry.form:
        raise ValueError("a witness with `earlier` has no form")
    sizes.check_inputs(op, "it", inputs, attrs)
    earlier = catalog.program(entry.earlier) if entry.earlier else None
    return Witness(
        variables, inputs, attrs, entry.grad, earlier, entry.view, entry.exact, entry.form
    )


def literal(values: Any, dtype: str) -> Array:
    dtype = dtypes.numpy_dtype(dtype).name

    def number(text: Any) -> Any:
        if isinstance(text, list):
            return [number(item) for item in text]
        spelled = re.sub(r"\.(inf|nan)", r"\1", str(text).lower())
        spelled = {"true": "1", "false": "0"}.get(spelled, spelled)
        return float(spelled) if dtype in FLOATS else int(spelled)

    try:
        return dtypes.convert(np.array(number(values), None if dtype in FLOATS else dtype), dtype)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"not a {dtype} tensor: {error}") from None
