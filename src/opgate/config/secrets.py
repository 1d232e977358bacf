"""Which of a config's values may be secrets, and settings that have had theirs taken out."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from opgate import hiding
from opgate.hiding import MASK, Hider
from opgate.text import command_words

_SECTIONS = ("toolchains", "flavours", "builds", "targets", "variants", "per_op")
_TABLES = ("env", "worker_env", "options", "cmake")
_COMMANDS = ("launcher", "setup", "start", "warm")


def values_in(settings: Any) -> dict[str, str]:
    """Each value that is handed to another program, mapped to the name that it goes by."""
    found: dict[str, str] = {}

    def note(name: str, value: str) -> str:
        found.setdefault(value, name)
        return value

    _entry(settings, note)
    return {value: name for value, name in found.items() if hiding.is_scrubbed(name, value)}


def concealed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings of the command line, fit to be shown and, once `restored`, to be used again."""

    def hide(name: str, value: str) -> str:
        return hiding.mask(value) if hiding.is_secret(name, value) else value

    return dict(_entry(settings, hide))


def restored(settings: Mapping[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
    """With the values that `earlier` settings or our own environment have for the masks."""
    unchanged = {key for key, value in concealed(earlier).items() if settings.get(key) == value}

    def unhide(name: str, value: str) -> str:
        own = os.environ.get(variable_for(name), "")
        return own if own and hiding.mask(own) == value else value

    def each(name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: each(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [each(name, item) for item in value]
        if not isinstance(value, str):
            return value
        return _NAMED_MASK.sub(lambda m: (m[1] or "") + unhide(m[2] or name, m[3]), value)

    return {key: earlier[key] if key in unchanged else each(key, v) for key, v in settings.items()}


_NAMED_MASK = re.compile(rf"((?:-D)?([\w-]+)=)?({MASK.pattern})")


def variable_for(name: str) -> str:
    return re.sub(r"\W", "_", name.lstrip("-"))


def masks_in(value: Any, place: str = "") -> Iterator[str]:
    """The places that still hold a mask."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from masks_in(item, f"{place}.{key}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from masks_in(item, place)
    elif isinstance(value, str):
        yield from (f"{place} ({m[2]})" if m[2] else place for m in _NAMED_MASK.finditer(value))


def _entry(entry: Any, hide: Hider) -> Any:
    """This runs before the settings are checked, so they may have any shape."""
    if not isinstance(entry, Mapping):
        return entry
    return {key: _field(key, value, hide) for key, value in entry.items()}


def _field(key: str, value: Any, hide: Hider) -> Any:
    if key in _SECTIONS and isinstance(value, Mapping):
        return {name: _entry(entry, hide) for name, entry in value.items()}
    if key in _TABLES and isinstance(value, Mapping):
        hiding.in_arguments([name for name in map(str, value) if "=" in name], hide)
        return {name: _variable(key, str(name), one, hide) for name, one in value.items()}
    if key == "service" or value is None:
        return _entry(value, hide)
    words = list(map(str, value)) if isinstance(value, list) else [str(value)]
    if MASK.search(" ".join(words)):
        return value
    if key in ("cxxflags", "ldflags"):
        return hiding.in_flags(" ".join(words), hide)
    if key == "packages":
        return [hiding.in_address(word, hide) for word in words]
    if key not in (*_COMMANDS, *_TABLES):
        return value
    if key != "setup" and not isinstance(value, list):
        with suppress(ValueError):
            words = command_words(words[0])
    return hiding.in_command(words, hide)


def _variable(table: str, name: str, value: Any, hide: Hider) -> Any:
    if value is None:
        return None
    if table == "cmake" or hiding.holds_flags(name, str(value)):
        return hiding.in_variable(name, str(value), hide)
    return hide(name, str(value))
