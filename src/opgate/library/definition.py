"""An operator in words, for `opgate list`, the report and the operator reference."""

import inspect

from opgate.results.run import Definition
from opgate.spec.operator import Operator
from opgate.spec.signature import TYPE_VARIABLES


def definition(op: Operator) -> Definition:
    types = op.input_dtypes(TYPE_VARIABLES, len(op.tensors))
    inputs = [
        f"{'*' * (x.kind is x.VAR_POSITIONAL)}{x.name}{'?' * (x.default is None)}: {dtype}"
        for x, dtype in zip(op.tensors, types, strict=True)
    ]
    outputs = map(": ".join, zip(op.outputs, op.output_dtypes(TYPE_VARIABLES), strict=True))
    return Definition(
        f"{op.name}({', '.join(inputs)}) -> {', '.join(outputs)}",
        list(map(str, op.attributes.values())),
        " ".join((inspect.getdoc(op.reference) or "").split()),
        {name: list(valid) for name, valid in zip(TYPE_VARIABLES, op.variables, strict=False)},
        str(op.accuracy),
        op.differentiable_inputs,
    )
