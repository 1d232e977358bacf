"""Rendering a binding's Jinja template into C++ or Python, for one choice of dtypes."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2

from opgate import dtypes
from opgate.errors import unknown
from opgate.library import conditions
from opgate.library.schema import Runtime
from opgate.spec.operator import Operator
from opgate.spec.storage import Storage

_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined)
_CALLED = re.compile(r"(?<![\w.>])([A-Za-z_][\w.:]*)\s*\(")
_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"', re.DOTALL)
_NOT_A_CALL = {"for", "if", "while", "switch", "return", "sizeof", "int", "float", "double"} | {
    "opgate_check",
    "opgate::scratch",
}


PROPERTIES = ("tensor", "dtype", "ctype", "storage", "shape", "strides", "size", "rank", "bytes")
GRADIENT_PROPERTIES = ("add", "wanted")


@dataclass(frozen=True)
class _PerAxis:
    """`{{ x.shape }}` is the whole list, and `{{ x.shape[0] }}` one of its numbers."""

    whole: str
    item: str

    def __str__(self) -> str:
        return self.whole

    def __getitem__(self, axis: Any) -> str:
        return self.item.format(axis)

    __iter__ = None


class Tensor:
    """What `{{ x }}` is in a template: a typed pointer in C++, the library's tensor in Python."""

    def __init__(
        self, name: str, dtype: str, runtime: Runtime, qualifier: str, storage: Storage | None
    ) -> None:
        cpp = runtime.language == "c++"
        self.tensor, self.dtype = name, dtype
        self.storage = ""  # the name of its storage type, if it is packed
        self.ctype = (
            storage.ctype if storage else runtime.ctypes.get(dtype, dtypes.info(dtype).ctype)
        )
        self.shape = _PerAxis(f"{name}.shape", name + ".shape[{}]")
        if cpp:
            self.shape = _PerAxis(f"{name}.shape.data()", name + ".dim({})")
            self.strides = _PerAxis(f"{name}.strides().data()", name + ".stride({})")
        self.size = f"{name}.size()" if cpp else f"math.prod({name}.shape)"
        self.rank = f"{name}.rank()" if cpp else f"len({name}.shape)"
        self.bytes = f"{name}.bytes" if cpp else f"{name}.nbytes"
        self._text = f"{name}.as<{qualifier}{self.ctype}>()" if cpp else name
        vars(self).update({key: f"{name}_{key}" for key in (storage.attributes if storage else ())})

    def __str__(self) -> str:
        return self._text


class Gradient(Tensor):
    """What `{{ grad_x }}` is in a backward call: the buffer, and what is asked of it."""

    def __init__(self, name: str, dtype: str, runtime: Runtime) -> None:
        super().__init__(name, dtype, runtime, "", None)
        self.add, self.wanted = f"{name}.add", f"{name}.present"


def saved_context(saved: Mapping[str, str], runtime: Runtime) -> dict[str, Tensor]:
    """The names of a binding's saved tensors, given their dtypes."""
    return {name: Tensor(name, dtype, runtime, "", None) for name, dtype in saved.items()}


def context(
    op: Operator,
    variables: Sequence[str],
    outputs: Sequence[str],
    runtime: Runtime,
    in_place: Mapping[str, str],
    storages: Mapping[str, Storage],
) -> dict[str, Any]:
    """The names that a template of this operator may use."""
    inputs = [
        Tensor(
            one.name,
            dtype,
            runtime,
            "" if one.name in in_place.values() else "const ",
            storages.get(one.name),
        )
        for one, dtype in zip(op.tensors, op.input_dtypes(variables, len(op.tensors)), strict=True)
    ]
    results = [
        Tensor(name, dtype, runtime, "", storages.get(name))
        for name, dtype in zip(op.outputs, outputs, strict=True)
    ]
    return {
        **conditions.type_scope(op, variables),
        "ctype": runtime.ctypes.get(variables[0], dtypes.info(variables[0]).ctype),
        "inputs": inputs,
        "outputs": results,
        "attributes": [name for name in op.attributes if name not in op.optional],
        **{name: name for name in op.attributes},
        **{tensor.tensor: tensor for tensor in (*results, *inputs)},
        **{one.name: one.name for one in op.tensors if one.kind is one.VAR_POSITIONAL},
    }


@cache
def uses_dtypes(source: str) -> bool:
    """Whether a Python template could read differently for another dtype."""
    tags = re.findall(r"\{\{.*?\}\}|\{%.*?%\}", source, re.DOTALL)
    return any(re.search(r"\b(T|U|dtype|ctype)\b", tag) for tag in tags)


@cache
def _template(source: str) -> jinja2.Template:
    # Code that was copied from a web page often has no-break spaces.
    return _ENVIRONMENT.from_string(source.replace("\N{NO-BREAK SPACE}", " "))


def render(source: str, macros: str, names: Mapping[str, Any]) -> str:
    """Render a template; a mistake in it is a ValueError."""
    try:
        shared = vars(_template(macros).module)
        return _template(source).render({**shared, **names}).strip()
    except jinja2.UndefinedError as error:
        if missing := re.fullmatch(r"'(\w+)' is undefined", str(error)):
            raise ValueError(unknown("name", missing[1], names)) from None
        if missing := re.search(r"(Tensor|Gradient) object' has no attribute '(\w+)'", str(error)):
            valid = PROPERTIES + GRADIENT_PROPERTIES * (missing[1] == "Gradient")
            raise ValueError(unknown("tensor property", missing[2], valid)) from None
        raise ValueError(f"in the template: {error}") from None
    except (jinja2.TemplateError, TypeError) as error:
        raise ValueError(f"in the template: {error}") from None


@cache
def statements(code: str, language: str) -> str:
    """A function body. In Python, a last line that is an expression is the result."""
    if language == "c++":
        return code if code.endswith(";") else f"{code};"
    try:
        body = ast.parse(code).body
    except SyntaxError as error:
        raise ValueError(f"not Python: {error.msg}: {(error.text or '').strip()}") from None
    if body and isinstance(body[-1], ast.Expr):
        body[-1] = ast.Return(body[-1].value)
    return "\n".join(map(ast.unparse, body)) or "pass"


@cache
def names_used(code: str, language: str) -> frozenset[str]:
    """The variables that some code reads. A keyword, a member, a comment or a string is none."""
    if language == "c++":
        return frozenset(re.findall(r"(?<![\w.])(?<!->|::)[A-Za-z_]\w*", _NOT_CODE.sub(" ", code)))
    return frozenset(one.id for one in ast.walk(ast.parse(code)) if isinstance(one, ast.Name))


def called(code: str, op: Operator) -> str | None:
    """The first function that the code calls, which names the binding unless `name` does."""
    own = {*(one.name for one in op.tensors), *op.outputs, *op.attributes, *_NOT_A_CALL}
    names = (name for name in _CALLED.findall(code) if name.partition(".")[0] not in own)
    return next(names, None)
