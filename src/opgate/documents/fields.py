"""Field types that accept the spellings people use.

The schemas are plain dataclasses, which pydantic checks on load. Jobs get them ready-made, and
so start without importing it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from opgate import dtypes
from opgate.errors import unknown
from opgate.text import command_words

FORMAT = 1  # of bindings and known-issue files


def key_of(field: str) -> str:
    """A key that Python keeps for itself, such as `from`, is the field `from_`."""
    return field.removesuffix("_")


class Section:
    """A mapping in a user's file. Unknown keys are refused."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "alias_generator": key_of,
    }


@dataclass(frozen=True)
class Parsed:
    """Marks a field whose raw value goes through `parse` before its type is checked."""

    parse: Callable[[Any], Any]
    choices: tuple[str, ...] = ()
    shorthand: bool = False  # a scalar or a list may stand for what its type says

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_before_validator_function(self.parse, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        if self.choices:
            # YAML reads the word `null` as nothing.
            return {"enum": [*self.choices, *[None] * ("null" in self.choices)]}
        loose = {"type": ["string", "number", "array"]}
        return {"anyOf": [handler(schema), loose]} if self.shorthand else handler(schema)


def split_names(value: Any) -> Any:
    """`a, b`, `[a, b]` and `["a, b"]` are the same list."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(item, str) for item in items):
        return items
    return [name for item in items for name in re.split(r"[,\s]+", item) if name]


def one_or_more(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


def choice(what: str, *valid: str) -> Parsed:
    def parse(value: Any) -> str:
        if (text := str(value).strip().lower()) not in valid:
            raise ValueError(unknown(what, value, valid))
        return text

    return Parsed(parse, valid)


def at_least(least: float) -> Parsed:
    def parse(value: Any) -> Any:
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise ValueError(f"{value!r} is not a number") from None
        if number < least:
            raise ValueError(f"must be at least {least:g}, not {value}")
        return number if "e" in str(value).lower() else value

    return Parsed(parse)


def _filled(value: Any) -> Any:
    if value is None or not str(value).strip():
        raise ValueError("must not be empty")
    return value.strip() if isinstance(value, str) else value


def _format(value: Any) -> Any:
    if str(value) != str(FORMAT):
        raise ValueError(f"this opgate reads format {FORMAT}, not {value}; upgrade opgate")
    return value


def _words(value: Any) -> Any:
    return command_words(value) if isinstance(value, str) else one_or_more(value)


def _line(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, list) else value or ""


def _texts(value: Any) -> Any:
    if not isinstance(value, dict):
        return value or {}
    return {key: "" if text is None else text for key, text in value.items()}


def _variables(value: Any) -> Any:
    for name in value if isinstance(value, dict) else ():
        if not name or "=" in name:
            raise ValueError(f"{name!r} cannot be the name of a variable; write NAME: VALUE")
    return _texts(value)


Text = Annotated[str, Parsed(_filled)]
FormatVersion = Annotated[int, Parsed(_format)]
Names = Annotated[list[str], Parsed(split_names)]
Strings = Annotated[list[str], Parsed(one_or_more)]
Command = Annotated[list[str], Parsed(_words)]
Flags = Annotated[str, Parsed(_line, shorthand=True)]
Table = Annotated[dict[str, str], Parsed(_texts)]
Variables = Annotated[dict[str, str], Parsed(_variables)]
Dtype = Annotated[str, Parsed(dtypes.canonical)]
Dtypes = Annotated[list[Dtype], Parsed(split_names)]
