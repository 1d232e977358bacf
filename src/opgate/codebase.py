"""Digests of opgate's own code.

Each covers the whole package but for a stated list. So code that is added, moved or renamed always
counts, and a list that is out of date can only cause more work.
"""

from functools import cache

from opgate import files

# What only selects, shows or stores records.
PRESENTING = ("collect", "report", "cli", "release", "bench", "fuzz", "draft")
# Each operator has a digest of its own.
OPERATORS = ("ops",)
# What has no say in how a library is compiled. The worker's source has a digest of its own.
JUDGING = ("data", "oracle", "cases", "checks", "worker", "verify")


@cache
def _files() -> dict[str, str]:
    """A wheel carries the workflow's templates and libraries in the package. They are no code."""
    return files.tree_digests(files.PACKAGE, [files.PACKAGE / "workflow"], files.text_digest)


@cache
def digest(without: tuple[str, ...] = ()) -> str:
    """Of every file of the package that is not below one of these folders."""
    folders = tuple(f"{name}/" for name in without)
    return files.digest(
        {name: one for name, one in _files().items() if not name.startswith(folders)}
    )


def of_judge() -> str:
    """Of all that chooses a case, runs it or judges it, apart from its operator."""
    return digest(PRESENTING + OPERATORS)


def of_catalog() -> str:
    """Of the judge and every shipped operator."""
    return digest(PRESENTING)


def of_builder() -> str:
    return digest(PRESENTING + OPERATORS + JUDGING)
