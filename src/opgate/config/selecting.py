"""Resolving a config's selectors of operators. Each library matches them in its own catalog."""

from collections.abc import Sequence
from pathlib import Path

from opgate.catalog import selection
from opgate.library.model import Library


def named(patterns: Sequence[str], libraries: Sequence[Library]) -> list[str]:
    """Raises ValueError for a pattern that means nothing to any library."""
    if [*map(str.lower, patterns)] == ["all"]:
        return list(dict.fromkeys(name for one in libraries for name in one.operators))
    return selection.operators(patterns, [one.catalog.everything for one in libraries])


def by_library(patterns: Sequence[str], libraries: Sequence[Library]) -> dict[Path, list[str]]:
    """Under each library's folder, those of its operators that are selected."""
    named(patterns, libraries)
    return {one.folder: selection.among(patterns, one.operators) for one in libraries}
