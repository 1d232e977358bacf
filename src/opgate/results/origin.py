"""What a run was made from, and which part of the planned work it is. It holds no absolute path."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Source:
    """A library's folder with its CMake project, or a package of the user's own."""

    digest: str
    files: dict[str, str]  # the SHA-256 of each, with Windows line ends read as Unix's
    revision: str | None = None  # git's, if it is in a repository
    modified: bool = False  # since that revision


@dataclass
class Origin:
    catalog: str = ""  # a digest of the operators' code
    sources: dict[str, Source] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)  # resolved: matrix, builds and targets
    # For every configured target, selected or not: the selected operators that it is bound for.
    planned: dict[str, list[str]] = field(default_factory=dict)
    share: dict[str, list[str]] = field(default_factory=dict)  # those that were left to this run
    shard: str | None = None
    ops: list[str] | None = None  # None: there was no selection of operators
    dtypes: list[str] | None = None


def matrix_of(config: Mapping[str, Any], ops: Collection[str]) -> dict[str, str]:
    """By operator, from an origin's `config`, which lists like operators together."""
    listed = config["matrix"].items()
    return {op: text for names, text in listed for op in names.split(", ") if op in ops}
