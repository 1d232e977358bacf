"""The keys of users' files, and the arguments of an operator, from their fields' docstrings."""

import dataclasses
import inspect
from collections.abc import Iterator

from opgate import api
from opgate.config import schema as config
from opgate.documents import descriptions
from opgate.documents.fields import key_of
from opgate.library import schema as library

# By page: its title, the page that explains it, and a heading for each kind of mapping.
_PAGES: dict[str, tuple[str, str, dict[str, type]]] = {
    "config": (
        "Keys of a config",
        "configuration",
        {
            "The top level": config.ConfigFile,
            "An entry of matrix": config.MatrixEntry,
            "A flavour": config.Flavour,
            "A build": config.BuildEntry,
            "A toolchain": config.Toolchain,
            "A service": config.Service,
            "A variant": config.Variant,
            "A target": config.TargetEntry,
            "A file from a build": config.BuiltFile,
            "An entry of acknowledge": config.Acknowledged,
        },
    ),
    "bindings": (
        "Keys of the bindings",
        "libraries",
        {
            "Any file of bindings": library.BindingsPart,
            "The library": library.BindingsFile,
            "A binding": library.BindingEntry,
            "An entry of unsupported": library.Unsupported,
            "An entry of differences": library.Difference,
            "An entry of precision": library.DeclaredPrecision,
            "A status": library.Status,
            "A saved tensor": library.Saved,
            "An entry of files": library.FileSlot,
        },
    ),
    "known-issues": (
        "Keys of a known issue",
        "known-issues",
        {
            "The file": library.IssuesFile,
            "An issue": library.IssueEntry,
            "A witness": library.WitnessEntry,
        },
    ),
    "operator": (
        "Arguments of an operator",
        "own-operators",
        {"operator and Family": api.Traits, "Storage": api.Storage},
    ),
}


def pages() -> Iterator[tuple[str, str]]:
    for name, (title, guide, kinds) in _PAGES.items():
        blocks = [
            f"# {title}",
            f"Defaults are in brackets. For examples, see [the manual](../{guide}.md).",
        ]
        listed: dict[type, str] = {}
        for heading, kind in kinds.items():
            blocks += [f"## {heading}", *_section(kind, listed)]
            listed[kind] = heading
        yield f"keys/{name}.md", "\n\n".join(blocks) + "\n"


def _section(kind: type, listed: dict[type, str]) -> Iterator[str]:
    texts, about = descriptions.inherited(kind), " ".join((inspect.getdoc(kind) or "").split())
    for base in (one for one in listed if one in kind.__mro__):
        texts = {key: one for key, one in texts.items() if key not in descriptions.inherited(base)}
        about += f" It also has the keys of {listed[base].lower()}."
    yield about
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    defaults = {key_of(one.name): _default(one) for one in fields}
    assert not defaults.keys() - descriptions.inherited(kind).keys(), f"describe all of {kind}"
    yield "\n".join(f"- `{key}`{defaults.get(key, '')}: {text}" for key, text in texts.items())


def _default(field: dataclasses.Field[object]) -> str:
    value = field.default_factory() if callable(field.default_factory) else field.default
    if value is dataclasses.MISSING:
        return " (required)"
    if value is True or value is False:
        return f" (`{str(value).lower()}`)"
    value = value[0] if isinstance(value, list) and value else value
    return f" (`{f'{value:g}' if isinstance(value, float) else value}`)" if value else ""
