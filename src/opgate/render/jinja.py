"""The Jinja environment for generated code, with filters that keep text as text."""

import json
import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2

from opgate import codebase, templates


def literal(value: Any) -> str:
    """A Python expression for a value."""
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, tuple) and not (text := repr(value)).strip("0123456789(), "):
        return text
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    return f"[{', '.join(map(literal, value))}]" if isinstance(value, list) else repr(value)


@cache
def _string(text: str) -> str:
    return json.dumps(text) if text.isascii() else repr(text)


def c_string(text: str) -> str:
    plain = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(plain)}"'


def cmake_string(text: object) -> str:
    fence = "=" * (str(text).count("=") + 1)
    return f"[{fence}[{text}]{fence}]"


def one_line(text: str) -> str:
    return "".join(c if c.isprintable() and c != "\\" else " " for c in text)


def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=templates.loader(),
        bytecode_cache=templates.bytecode_cache(f"code {codebase.digest()}"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters.update({one.__name__: one for one in (literal, c_string, cmake_string, one_line)})
    return made
