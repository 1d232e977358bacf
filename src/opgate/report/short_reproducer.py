"""A reproducer of a few lines of plain PyTorch, fit for a tracker, where a case allows one."""

import ast
import builtins
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from opgate import dtypes, hiding
from opgate.cases.compiled import DYNAMIC, MODES
from opgate.checks.check import Check
from opgate.config.plan import Target
from opgate.dtypes import Array
from opgate.render.jinja import environment, literal
from opgate.results.record import Record

_MOST_VALUES = 600  # in all tensors
_ASSERTED = 2  # wrong elements
_IMPORTS = {"math": "import math", "torch": "import torch", "F": "import torch.nn.functional as F"}


def suits(target: Target, record: Record, check: Check, call: Mapping[str, Any]) -> bool:
    """Whether the call needs nothing of its library's folder, and a few values show the fault."""
    data, entry, tuning = check.data, check.binding.entry, target.tuning_for(record.op)
    plain = not (data.view or data.form or check.before or entry.storage or check.is_opaque)
    requests = set(check.backward.requests if check.backward else ())
    shown = record.kind in ("raises", "crash") or (record.worst and not record.worst.together)
    return bool(
        entry.adapter == "Eager"
        and plain
        and not (check.backward and entry.backward)
        and shown
        and requests <= {None, "write"}
        and not (tuning.env or target.files or target.library.worker.setup)
        and tuning.options.keys() <= {"compile"}
        and sum(x.size for x in data.inputs) <= _MOST_VALUES
        and _free_names(call) <= _IMPORTS.keys()
    )


def source(
    target: Target, check: Check, call: Mapping[str, Any], elements: Sequence[Any], **names: Any
) -> str:
    request, backward = check.request(), check.backward
    device = "" if target.gpu is None else f', device="cuda:{target.gpu}"'
    tensors, leaves = [], list[str]()
    for place, (name, x) in enumerate(zip(check.input_names, request.inputs, strict=True)):
        name += str(place) * (check.input_names.count(name) > 1)
        plain = x is None or place in request.scalars
        text = literal(x if x is None else x.item()) if plain else _tensor(x, device)
        if backward and any(backward.requests[place : place + 1]):
            text, leaves = f"{text}.requires_grad_()", [*leaves, name]
        tensors.append((name, text))
    function = "f"
    if check.mode in MODES:
        backend = hiding.scrub(target.tuning_for(check.data.op.name).options["compile"])
        chosen = f"backend={literal(backend)}, " * (backend != "inductor")
        function = f"torch.compile(f, {chosen}fullgraph=True, dynamic={check.mode == DYNAMIC})"
    attrs = (f"{name}={literal(value)}" for name, value in call["attrs"].items())
    used = _free_names(call) | {"torch"}
    template = environment().get_template("repro/torch.py.j2")
    return template.render(
        {**names, **call},
        imports=[line for name, line in _IMPORTS.items() if name in used],
        tensors=tensors,
        function=function,
        arguments=[*(name for name, _ in tensors), *attrs],
        leaves=leaves,
        cotangents=[_tensor(x, device) for x in backward.cotangents] if backward else [],
        elements=elements[:_ASSERTED],
    )


def _free_names(call: Mapping[str, Any]) -> set[str]:
    tree = ast.parse(f"def f({call['parameters']}):\n{textwrap.indent(call['body'], ' ')}")
    nodes = list(ast.walk(tree))
    names = [one for one in nodes if isinstance(one, ast.Name)]
    own = {one.id for one in names if isinstance(one.ctx, ast.Store)}
    own |= {one.arg for one in nodes if isinstance(one, ast.arg)}
    return {one.id for one in names} - own - vars(builtins).keys()


def _tensor(x: Array | None, device: str) -> str:
    if x is None:
        return "None"
    name = dtypes.name_of(x)
    wide = x.astype("float32") if name in dtypes.NOT_IN_NUMPY else x
    values = map(dtypes.spelled, wide.reshape(-1))
    text = textwrap.fill(", ".join(values), 96, subsequent_indent=" " * 4)
    shaped = "" if x.ndim == 1 else f".reshape({x.shape})"
    return f"torch.tensor([{text}], dtype=torch.{name}{device}){shaped}"
