"""A binding's own backward call, and the tensors that a C or C++ forward call saves for it."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from opgate.dtypes import ALL, FLOATS, Shape, canonical
from opgate.errors import UserError
from opgate.library import calls, conditions, status
from opgate.library.limits import Outline
from opgate.library.model import Binding
from opgate.library.schema import BindingEntry, Runtime, Saved, Unsupported
from opgate.spec.operator import Operator


def misplaced_keys(
    entry: BindingEntry, ops: Sequence[Operator], runtime: Runtime
) -> Iterator[tuple[str, str]]:
    """Each key about gradients that can have no effect, and why."""
    if runtime.language == "python":
        why = "is for C and C++; a Python `backward` returns the gradients"
        yield from ((key, why) for key in ("saved", "grad_req") if getattr(entry, key))
    elif "cotangents" in entry.rejects:
        yield "rejects", "`cotangents` is for Python; in C++, they have the outputs' shapes"
    elif not entry.backward:
        why = "needs `backward`, the call that computes the gradients"
        yield from ((key, why) for key in ("gradients", "grad_req") if getattr(entry, key))
    if entry.backward and not any(map(names_of, ops)):
        yield "backward", f"{ops[0].name} has no gradient"


def names_of(op: Operator) -> list[str]:
    """What a backward call has besides the forward call's tensors: cotangents, then gradients."""
    if not (inputs := op.differentiable_inputs):
        return []
    variables = [next((one for one in valid if one in FLOATS), valid[0]) for valid in op.variables]
    outputs = zip(op.outputs, op.output_dtypes(variables), strict=True)
    floats = [name for name, dtype in outputs if dtype in FLOATS]
    return [f"grad_{name}" for name in (*floats, *inputs)]


def check_saved(op: Operator, name: str, saved: Saved) -> None:
    """Raises ValueError for a name or an expression that does not fit the operator."""
    if not (name.isascii() and name.isidentifier()):
        raise ValueError("a saved tensor's name is made of letters, digits and '_'")
    tensors = [*(one.name for one in op.tensors), *op.outputs]
    own = [*conditions.TYPE_NAMES, *tensors, *op.attributes, "inputs"]
    if name in (*own, *(f"grad_{one}" for one in tensors), "mode", "outputs", "ctype"):
        raise ValueError(f"{name} already has a meaning in a binding of {op.name}; rename it")
    conditions.check(saved.shape, own)
    conditions.check(saved.dtype, [*conditions.TYPE_NAMES, *ALL])


def saved_dtypes(op: Operator, entry: BindingEntry, variables: Sequence[str]) -> dict[str, str]:
    scope = {**conditions.type_scope(op, variables), **{name: name for name in ALL}}
    return {
        name: canonical(conditions.evaluate(one.dtype, scope)) for name, one in entry.saved.items()
    }


def saved_tensors(
    op: Operator,
    binding: Binding,
    variables: Sequence[str],
    attrs: Mapping[str, Any],
    inputs: Sequence[Shape],
    outputs: Sequence[Shape],
) -> Iterator[tuple[str, Shape]]:
    """The dtype and shape of each, in a case whose inputs and outputs have these shapes."""
    if not binding.entry.saved:
        return
    outlines: list[Any] = list(map(Outline, inputs))
    scope = {**conditions.type_scope(op, variables), **conditions.input_scope(op, outlines, attrs)}
    scope |= dict(zip(op.outputs, map(Outline, outputs), strict=True))
    for name, dtype in saved_dtypes(op, binding.entry, variables).items():
        try:
            yield dtype, _shape(conditions.evaluate(binding.entry.saved[name].shape, scope))
        except UserError as error:
            place = f"{binding.file}:{binding.saved_lines[name]}"
            raise UserError(f"{place}: the shape of {name}: {error}") from None


def _shape(value: Any) -> Shape:
    try:
        shape = tuple(map(operator.index, value if isinstance(value, Sequence) else [value]))
    except TypeError:
        shape = (-1,)
    if min(shape, default=0) < 0:
        raise UserError(f"should be a size or a list of sizes, not {value!r}")
    return shape


def with_backward(op: Operator, binding: Binding, macros: str, runtime: Runtime) -> Binding:
    """The binding with its backward call, rendered for each of its dtypes that has a gradient."""
    entry, bodies = binding.entry, {}
    for variables in binding.bodies if entry.backward else ():
        if any(op.differentiated(variables, len(op.tensors))):
            code = calls.render(
                str(entry.backward), macros, _context(op, binding, variables, runtime)
            )
            body = calls.statements(code, runtime.language)
            bodies[variables] = status.checked(body, entry.status) if entry.status else body
    if not bodies:
        return binding
    limits = [*_unbound_requests(entry, runtime.language == "python"), *entry.unsupported]
    entry = replace(entry, gradients=True, unsupported=limits)
    return replace(binding, entry=entry, backward_bodies=bodies)


def only_adds(entry: BindingEntry) -> bool:
    """Such a call gives what `write` asks for, if its buffers start as zeros."""
    return "add" in entry.grad_req and "write" not in entry.grad_req


def _unbound_requests(entry: BindingEntry, python: bool) -> Iterator[Unsupported]:
    for request in (one for one in ("add", "null") if one not in entry.grad_req):
        reason = f"the backward call's `grad_req` does not list {request}"
        reason = "the backward call only returns new gradients" if python else reason
        yield Unsupported(when=f"{request!r} in grad", reason=reason)


def _context(
    op: Operator, binding: Binding, variables: Sequence[str], runtime: Runtime
) -> dict[str, Any]:
    """The forward call's names, with its outputs now read-only, and the gradients."""
    dtypes, saved = binding.output_dtypes(op, variables), saved_dtypes(op, binding.entry, variables)
    taken = op.with_input_dtypes(variables, binding.entry.input_dtypes)
    names = calls.context(taken, variables, dtypes, runtime, {}, {})
    names |= calls.saved_context(saved, runtime)
    own = names_of(op)
    for name, dtype in zip(op.outputs, dtypes, strict=True):
        names[name] = calls.Tensor(name, dtype, runtime, "const ", None)
        if f"grad_{name}" in own:
            names[f"grad_{name}"] = calls.Tensor(f"grad_{name}", dtype, runtime, "const ", None)
    names["outputs"] = [names[name] for name in op.outputs]
    for tensor, x in zip(op.tensors, names["inputs"], strict=True):
        if (name := f"grad_{tensor.name}") in own and runtime.language != "python":
            listed = tensor.kind is tensor.VAR_POSITIONAL
            names[name] = name if listed else calls.Gradient(name, x.dtype, runtime)
    return names
