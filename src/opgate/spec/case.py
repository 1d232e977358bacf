"""A case, and its id: `sum[float16,3x4097,axis=-1,exact]`."""

import ast
import json
import keyword
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from opgate import dtypes
from opgate.dtypes import Shape
from opgate.errors import UserError

Endings = tuple[tuple[float, ...], ...]

MAX_RANK = 16
MAX_ELEMENTS = 1 << 28

_ID = re.compile(
    r"(?P<op>\w+)\[(?P<dtypes>[^,]+),(?P<shapes>[^,]+),(?:(?P<attrs>.+?),)?? *(?P<data>\w+)"
    r"(?:, *grad=(?P<grad>(?:write|add|null)(?:\+(?:write|add|null))*))?"
    r"(?:, *view=(?P<view>\w+))?"
    r"(?:, *form=(?P<form>\w+))?"
    r"(?:, *last=(?P<last>\([-+\w.,() ]*\)))? *\]"
)
_WORDS = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "null": None}


@dataclass(frozen=True)
class Case:
    """One call of an operator. Its data follows from the seed and its id alone."""

    op: str
    dtypes: tuple[str, ...]  # the operator's type variables: T, then U
    shapes: tuple[Shape, ...]  # the operator derives its inputs' shapes from these
    data: str  # the recipe for the values
    attrs: Mapping[str, Any] = field(default_factory=dict)  # those that are not at their default
    grad: str | None = None  # for a gradient check, the `grad_req`s: "add", or "null+write"
    last: Endings = ()  # values that end each tensor that the recipe makes
    view: str | None = None  # how the inputs lie in memory, if they are not dense
    form: str | None = None  # how the call is made, if not plainly: see `data/forms.py`

    @cached_property
    def id(self) -> str:
        return f"{self.key[:-1]},last={_format_value(self.last)}]" if self.last else self.key

    @cached_property
    def key(self) -> str:
        """What its random choices follow from: the id without `last`."""
        parts = [
            "+".join(self.dtypes),
            "+".join(map(format_shape, self.shapes)) or "none",
            *format_attrs(self.attrs),
            self.data,
            *([f"grad={self.grad}"] if self.grad else []),
            *([f"view={self.view}"] if self.view else []),
            *([f"form={self.form}"] if self.form else []),
        ]
        return f"{self.op}[{','.join(parts)}]"

    def __str__(self) -> str:
        return self.id

    @classmethod
    def parse(cls, text: str) -> "Case":
        match = _ID.fullmatch(text.strip())
        try:
            if not match:
                raise ValueError("it should look like sum[float16,3x4097,axis=-1,exact]")
            shapes = [] if match["shapes"] == "none" else match["shapes"].split("+")
            return cls(
                match["op"],
                parse_dtypes(match["dtypes"]),
                tuple(map(parse_shape, shapes)),
                match["data"],
                parse_attrs(match["attrs"] or ""),
                match["grad"],
                _parse_endings(match["last"] or "()"),
                match["view"],
                match["form"],
            )
        except ValueError as error:
            raise UserError(f"{text!r} is not a case id: {error}") from None


def _parse_endings(text: str) -> Endings:
    found = parse_attrs(f"last={text}")["last"]
    nested = isinstance(found, tuple) and all(isinstance(one, tuple) for one in found)
    if not nested or not all(isinstance(value, int | float) for one in found for value in one):
        raise ValueError("`last` has a list of numbers for each tensor, like ((1.5,),(2,3))")
    return tuple(found)


def parse_dtypes(text: str) -> tuple[str, ...]:
    """Read `float16`, or `fp16+int32` for an operator with two type variables."""
    return tuple(map(dtypes.canonical, text.split("+")))


def format_shape(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"


def parse_shape(text: str, most: int = MAX_ELEMENTS) -> Shape:
    """Read `2x3`, `(2, 3)`, `[2,3]`, `(5,)`, `()` or `scalar`."""
    inner = text.strip().lower()
    if inner[:1] + inner[-1:] in ("()", "[]"):
        inner = inner[1:-1].strip().removesuffix(",") or "scalar"
    if inner == "scalar":
        return ()
    sizes = re.split(r"\s*[x*,\N{MULTIPLICATION SIGN}]\s*", inner)
    if not all(size.isascii() and size.isdigit() for size in sizes):
        raise ValueError(f"{text!r} is not a shape; write one like [2, 3] or 2x3")
    shape = tuple(map(int, sizes))
    if len(shape) > MAX_RANK or math.prod(filter(None, shape)) > most:
        limits = f"rank {MAX_RANK} and 2^{most.bit_length() - 1} elements"
        raise ValueError(f"{text[:80]} is past the limit of {limits}")
    return shape


def format_attrs(attrs: Mapping[str, Any]) -> list[str]:
    return [f"{name}={_format_value(value)}" for name, value in sorted(attrs.items())]


def _format_value(value: object) -> str:
    if isinstance(value, tuple):
        return f"({','.join(map(_format_value, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, str):
        bare = value.isascii() and value.isidentifier() and not keyword.iskeyword(value)
        return value if bare and value not in _WORDS else json.dumps(value)
    return repr(value)


def parse_attrs(text: str) -> dict[str, Any]:
    """Read `axis=-1,keepdims=True`: Python literals, where a bare word is a string."""
    try:
        call = ast.parse(f"f({text})", mode="eval").body
    except SyntaxError:
        call = None
    if not isinstance(call, ast.Call) or call.args:
        raise ValueError(f"{text!r} should be attributes, like axis=-1")
    return {str(item.arg): _parse_value(item.value) for item in call.keywords}


def _parse_value(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=name):
            return _WORDS.get(name, name)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(map(_parse_value, items))
        case ast.UnaryOp(op=ast.USub(), operand=ast.Name(id="inf")):
            return -math.inf
    return ast.literal_eval(node)
