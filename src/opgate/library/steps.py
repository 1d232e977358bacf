"""A graph as the Python that a library runs, by its binding's `steps`."""

import math
from collections.abc import Mapping

from opgate.errors import unknown
from opgate.ops.graphs.steps import FLOAT_STEPS, INTEGER_STEPS, WRITES
from opgate.spec.graph import INPUTS, Argument, Graph

SOURCE = "source"  # the attribute that holds a graph
CALL = "{{ source }}({{ x }}, {{ y }})"

_RULES = FLOAT_STEPS | WRITES | INTEGER_STEPS
# Those that Python has syntax for. A binding may spell them otherwise.
_USUAL = {
    "negative": "-{0}",
    "abs": "abs({0})",
    "invert": "~{0}",
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "floor_divide": "{0} // {1}",
    "remainder": "{0} % {1}",
    "shift_right": "{0} >> {1}",
    "xor": "{0} ^ {1}",
    "inner": "{0} @ {1}.T",
    "transpose": "{0}.T",
    "rows": "{0}[{1}::{2}]",
    "columns": "{0}[..., {1}::{2}]",
    "row": "{0}[{1}]",
    "flatten": "{0}.reshape(-1)",
    "add_to": "{0} += {1}",
    "multiply_by": "{0} *= {1}",
    "assign": "{0}[...] = {1}",
}


def check(name: str, spelling: str) -> None:
    """Raises ValueError for a step that graphs lack, or for what is not Python."""
    if name not in _RULES:
        raise ValueError(unknown("step", name, _RULES))
    count = len(_RULES[name].arguments)
    try:
        code = spelling.format(*"abc"[:count])
        compile(code, name, "exec" if name in WRITES else "eval")
    except (IndexError, KeyError, AttributeError, ValueError, SyntaxError):
        places = ", ".join(f"{{{place}}}" for place in range(count))
        raise ValueError(f"should be Python, with {places} for the arguments") from None


def lacking(source: str, spellings: Mapping[str, str]) -> str | None:
    names = (step.name for step in Graph.parse(source).steps)
    return next((name for name in names if name not in spellings and name not in _USUAL), None)


def body(source: str, spellings: Mapping[str, str]) -> str:
    graph, lines = Graph.parse(source), []
    for result, name, arguments in graph.steps:
        code = (spellings.get(name) or _USUAL[name]).format(*map(_literal, arguments))
        lines.append(f"{result} = {code}" if result else code)
    return "\n".join([*lines, f"return {', '.join(graph.results)}"])


def function(source: str, spellings: Mapping[str, str]) -> str:
    lines = body(source, spellings).splitlines()
    return "\n    ".join([f"def graph({', '.join(INPUTS)}):", *lines])


def _literal(argument: Argument) -> str:
    return "math.nan" if isinstance(argument, float) and math.isnan(argument) else str(argument)
