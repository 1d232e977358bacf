"""Check a document against a schema, and word each mistake with its place."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from opgate.documents.fields import key_of
from opgate.documents.reader import Document, Where
from opgate.errors import UserError, unknown

Schema = TypeVar("Schema")

_MOST_MISTAKES = 10
adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def checked(schema: type[Schema], document: Document, data: Any, where: Where = ()) -> Schema:
    """Build `schema` from `data`, which stands at `where` in the document."""
    try:
        result: Schema = adapter(schema).validate_python({} if data is None else data)
    except ValidationError as error:
        # A misspelt key also makes a required one missing, so it comes first.
        mistakes = sorted(error.errors(), key=lambda mistake: mistake["type"] == "missing")
        lines = (
            f"{document.place((*where, *mistake['loc']))}: {_worded(schema, mistake)}"
            for mistake in mistakes[:_MOST_MISTAKES]
        )
        raise UserError("\n".join(lines)) from None
    return result


def _worded(schema: Any, mistake: Any) -> str:
    kind, found = mistake["type"], mistake["input"]
    if kind == "unexpected_keyword_argument":
        *outer, key = mistake["loc"]
        return unknown("key", key, _keys(schema, outer))
    if kind == "missing":
        return "this key is required"
    if kind == "value_error":
        return str(mistake["ctx"]["error"])
    described = "nothing" if found is None else repr(found)[:80]
    if kind in ("dataclass_type", "dict_type"):
        return f"should be a mapping (key: value, with a space after the colon), not {described}"
    return f"{mistake['msg'].removeprefix('Input ').partition(', unable')[0]}, not {described}"


def _keys(hint: Any, where: list[str | int]) -> Iterator[str]:
    """The keys that the section at `where` may have."""
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        if where:
            yield from _keys(get_type_hints(hint).get(str(where[0])), where[1:])
        else:
            yield from (key_of(field.name) for field in dataclasses.fields(hint))
    elif get_origin(hint) in (list, dict):
        yield from _keys(get_args(hint)[-1], where[1:])
    else:
        for option in get_args(hint):
            yield from _keys(option, where)
