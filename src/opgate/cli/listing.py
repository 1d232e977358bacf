"""`opgate list`."""

from collections.abc import Iterator

from opgate import hiding
from opgate.cases import matrix
from opgate.config import selecting
from opgate.config.plan import Plan, Target
from opgate.documents.fields import split_names
from opgate.dtypes import COMMON
from opgate.errors import UserError
from opgate.library import backward, conditions
from opgate.library.calls import GRADIENT_PROPERTIES, PROPERTIES
from opgate.library.definition import definition
from opgate.render.workers import cpp_type
from opgate.results.grouping import group
from opgate.spec.operator import Operator


def operators(plan: Plan, patterns: list[str], ids: bool) -> Iterator[str]:
    """A line each or, for operators that were named, all that a binding needs to know."""
    selected = [plan.targets[name] for name in plan.only]
    targets = list({one.library.folder: one for one in selected}.values())
    try:
        libraries = [one.library for one in targets]
        names = selecting.named(split_names(patterns), libraries) if patterns else [*plan.selected]
    except ValueError as error:
        raise UserError(str(error)) from None
    width = max(map(len, names))
    for op, having in (one for name in names for one in _meanings(name, targets)):
        bound = [one for one in having if op.name in one.library.bindings]
        calls = [each.name for one in bound for each in one.library.bindings[op.name]]
        usual = matrix.Matrix(op.shapes, COMMON, op.long, tiled=op.tiled)
        matrices = (one.matrices.get(op.name, usual) for one in bound or having[:1])
        every = (case for one in matrices for case in matrix.cases(op, one, plan.tier))
        cases = dict.fromkeys(case.id for case in every if plan.selects(case.dtypes))
        if ids:
            yield from cases
        elif patterns:
            yield from _details(op, len(cases), calls)
        else:
            listed = ", ".join(calls) or "unbound"
            yield f"{op.name:{width}}  {op.family:10} {len(cases):5} cases  {listed}"


def _meanings(name: str, targets: list[Target]) -> Iterator[tuple[Operator, list[Target]]]:
    """Each operator of that name, with the targets that have it. A library may have its own."""
    having = [one for one in targets if name in one.matrices]
    having = having or [one for one in targets if name in one.library.catalog.everything]
    for alike in group(having, lambda one: one.operator(name).reference.__code__).values():
        yield alike[0].operator(name), alike


def _details(op: Operator, cases: int, calls: list[str]) -> Iterator[str]:
    defined = definition(op)
    yield defined.signature
    tensors = [*(x.name for x in op.tensors), *op.outputs]
    rows = {
        "about": defined.about,
        "family": op.family,
        "attributes": ", ".join(defined.attributes),
        "optional": ", ".join(op.optional),
        **{name: ", ".join(valid) for name, valid in defined.dtypes.items()},
        "accuracy": defined.accuracy,
        "data": ", ".join([*op.data, *op.probes, *["tails"] * bool(op.tails)]),
        "cases": str(cases),
        "calls": ", ".join(calls) or "unbound",
        "a binding": " ".join([*(f"{{{{ {x} }}}}" for x in tensors), *op.attributes]),
        "of tensors": ", ".join(f".{name}" for name in PROPERTIES)
        + f", as in {{{{ {tensors[-1]}.size }}}}",
        "backward": _backward(op),
        "in C++": ", ".join(
            f"{cpp_type(kind)} {name}" for name, kind in op.attribute_types.items()
        ),
        "conditions": ", ".join(conditions.case_names(op)),
    }
    yield from (f"  {name:10}  {text}" for name, text in rows.items() if text)
    yield ""


def _backward(op: Operator) -> str:
    """What a binding's `backward` may use."""
    if not (names := backward.names_of(op)):
        return ""
    listed = " ".join(f"{{{{ {name} }}}}" for name in names)
    more = " and ".join(f".{name}" for name in GRADIENT_PROPERTIES)
    return f"in C++, also {listed} and what is `saved`; an input's gradient has {more}"


def targets(plan: Plan) -> Iterator[str]:
    width = max(map(len, plan.only))
    for target in map(plan.targets.__getitem__, plan.only):
        if target.build:
            made = f"build {target.build.name} ({target.build.toolchain_name})"
        elif target.environment:
            made = " ".join(map(hiding.in_address, target.environment.packages))
        else:
            made = str(target.python)
        need = "required" if target.required else "optional"
        about = [target.library.name, made, target.device, need]
        yield f"{target.name:{width}}  {', '.join(about)}, {len(plan.ops_for(target))} operators"
