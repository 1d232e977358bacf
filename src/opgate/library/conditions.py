"""The Python expressions in `when`, `where` and their kin, and the names they may use."""

import ast
import builtins
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from types import CodeType
from typing import Any

import numpy as np

from opgate.dtypes import FLOATS, INTEGERS, SCALARS, Array
from opgate.errors import UserError, unknown
from opgate.spec.operator import Operator
from opgate.spec.signature import TYPE_VARIABLES

Scope = dict[str, Any]

_COMMON: Scope = {
    "np": np,
    "floats": FLOATS,
    "integers": INTEGERS,
    "scalars": SCALARS,
    "inf": np.inf,
    "nan": np.nan,
    **{name: getattr(np, name) for name in ("isnan", "isinf", "isfinite", "signbit", "where")},
}

TYPE_NAMES = ("op", "dtype", *TYPE_VARIABLES)
TARGET_NAMES = ("device", "variant", "toolchain", "options", "env", "facts", "version")
ELEMENT_NAMES = ("want", "output")
ANSWER_NAMES = ("got", "answers", "as_if")  # through which a condition sees what the library gave
_BACKWARD_NAMES = ("buffer", "added_to", "cotangents")
WHERE_NAMES = (*ELEMENT_NAMES, *ANSWER_NAMES, *_BACKWARD_NAMES, "bound", "close", "want_if")
_LAYOUT = ("shape", "size", "ndim", "dtype")


def case_names(op: Operator) -> list[str]:
    own = [*(tensor.name for tensor in op.tensors), *op.attributes]
    return [
        *TYPE_NAMES,
        *TARGET_NAMES,
        "call",
        "mode",
        "check",
        "grad",
        "earlier",
        "inputs",
        "elements",
        "view",
        "form",
        *own,
    ]


def type_scope(op: Operator, variables: Sequence[str]) -> Scope:
    types = dict(zip(TYPE_VARIABLES, [*variables, None], strict=False))
    return {"op": op.name, "dtype": variables[0], **types}


def input_scope(op: Operator, inputs: Sequence[Array], attrs: Mapping[str, Any]) -> Scope:
    return {"inputs": list(inputs), **op.named(inputs), **op.attrs(attrs)}


def check(expression: str, names: Iterable[str]) -> None:
    """Refuse, by ValueError, an expression that cannot be evaluated with these names."""
    try:
        needed = _needed(expression)
    except SyntaxError as error:
        raise ValueError(f"{expression!r} is not a Python expression: {error.msg}") from None
    valid = {*names, *_COMMON}
    for name in needed:
        if name not in valid:
            raise ValueError(unknown("name", name, valid))


@cache
def _needed(expression: str) -> list[str]:
    """The names that it uses, and that neither it nor Python defines."""
    nodes = [node for node in ast.walk(_parsed(expression)) if isinstance(node, ast.Name)]
    own = {node.id for node in nodes if isinstance(node.ctx, ast.Store)}
    return [node.id for node in nodes if node.id not in own and not hasattr(builtins, node.id)]


def asks_only_version(expression: str) -> bool:
    names = set(_needed(expression))
    return names <= {"version", "facts", "device"} and "version" in expression


def looks_at_answer(expression: str | None) -> bool:
    """To ask only for the answer's shape or dtype is not to look at it."""
    nodes = list(ast.walk(_parsed(expression or "True")))
    layouts = [one.value for one in nodes if isinstance(one, ast.Attribute) and one.attr in _LAYOUT]
    return any(
        isinstance(one, ast.Name) and one.id in ANSWER_NAMES and one not in layouts for one in nodes
    )


def evaluate(expression: str, scope: Mapping[str, Any]) -> Any:
    if expression == "True":
        return True
    try:
        with np.errstate(all="ignore"):
            return eval(_compiled(expression), {**_COMMON, **scope})
    except Exception as error:
        raise UserError(f"{expression!r} raised {type(error).__name__}: {error}") from None


def holds(expression: str | None, scope: Mapping[str, Any]) -> bool:
    result = expression is None or evaluate(expression, scope)
    if isinstance(result, np.ndarray) and result.ndim:
        raise UserError(f"{expression!r} gives an array; end it with .any() or .all()")
    return bool(result)


def _parsed(expression: str) -> ast.Expression:
    return ast.parse(f"({expression}\n)", mode="eval")


@cache
def _compiled(expression: str) -> CodeType:
    return compile(_parsed(expression), "<condition>", "eval")
