"""Picking operators and targets by name, family or glob."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import translate

from opgate.errors import unknown
from opgate.spec.operator import Operator

Labels = Mapping[str, Iterable[str]]  # by name, the other words that select it


def matching(what: str, patterns: Iterable[str], labels: Labels) -> list[str]:
    """The names, in their own order, that a pattern matches. Each pattern must match some."""
    chosen: set[str] = set()
    for pattern in patterns:
        if not (found := _matched(pattern, labels)):
            valid = {*labels, *(label for others in labels.values() for label in others)}
            text = unknown(what, pattern, valid)
            raise ValueError(f"{pattern!r} matches nothing: {text}" if _is_glob(pattern) else text)
        chosen |= found
    if not chosen:
        raise ValueError(f"selects no {what}; write `all` for every one")
    return [name for name in labels if name in chosen]


def _is_glob(pattern: str) -> bool:
    return bool(set(pattern) & set("*?["))


def _matched(pattern: str, labels: Labels) -> set[str]:
    lowered = pattern.lower()
    fits = re.compile(translate(lowered)).match if _is_glob(pattern) else lowered.__eq__
    return {name for name, others in labels.items() if fits(name.lower()) or lowered in others}


def _labels(catalogs: Iterable[Mapping[str, Operator]]) -> Labels:
    labels: dict[str, set[str]] = {}
    for known in catalogs:
        for name, op in known.items():
            labels.setdefault(name, {"all"}).add(op.family.lower())
    return labels


def operators(patterns: Sequence[str], catalogs: Sequence[Mapping[str, Operator]]) -> list[str]:
    """Each pattern must match an operator of some catalog."""
    (known, *others), named = catalogs, {*patterns}
    groups = {"all", *(op.family for op in known.values())}
    # A library's hundreds of bindings and known issues mostly name their operators outright.
    if named and not others and named <= known.keys() and not named & groups:
        return list(filter(named.__contains__, known))
    return matching("operator", patterns, _labels(catalogs))


def among(patterns: Sequence[str], known: Mapping[str, Operator]) -> list[str]:
    """The same, where a pattern may match nothing, since it is meant for another library."""
    labels = _labels([known])
    chosen = {name for pattern in patterns for name in _matched(pattern, labels)}
    return [name for name in known if name in chosen]
