"""Telling opgate's files from the user's, so that none of theirs is replaced or removed.

A file is known by its name and how it begins, and not from a list. That holds for a folder that
was moved, restored in part, cut short, or written by an earlier release.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

from opgate.errors import UserError
from opgate.files import DRAFT, shown

# The last lines of files from users' templates, which may begin with anything.
MODULE_END = "# Rendered by opgate.\n"
PAGE_END = "<!-- Written by opgate. -->\n"
REPRODUCER = f"*-{'[0-9a-f]' * 8}.[pc]*"  # a glob of the name of one that `fuzz` wrote
CACHE_TAG = (
    "Signature: 8a477f597d28d172789f06886806bc55\n# Made by opgate, which can make it again.\n"
)

# By a glob of its name, the ways in which a file of ours begins.
_BEGINNINGS = {
    "summary.json": [
        f'{{\n  "format": 1,\n  "verdict": "{word}",\n  "reasons": [' for word in ("pass", "fail")
    ],
    "manifest.json": [
        f'{{\n "format": 1,\n "verdict": "{word}",\n "created": "' for word in ("pass", "fail")
    ],
    "run.json": ['{"format": 1, "sha256": "'],
    "bench.json": ['{\n "format": 1,\n "sha256": "'],
    "records.jsonl": ['{"format": 1, "target": "'],
    "*.jsonl": ['{"format": 1, "fingerprint": "'],
    "reads-*.json": ['{\n"reads": {'],
    "*.xml": ['<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="opgate" '],
    "summary.md": ["## opgate: "],
    "diff.md": ["## From `"],
    "bench.md": ["# Operator benchmarks\n\n"],
    "conftest.py": ['"""Rendered by opgate'],
    "test_*.py": ['"""The cases of '],
    "*.tar.gz": ["\x1f\x8b\x08\x08\0\0\0\0\x04\xff"],  # gzip with a name, no time, at level 1
    "CACHEDIR.TAG": [CACHE_TAG],
    "last-config.json": ['{"folder": "'],
    "receipt.json": ['{"key": "', '{\n "key": "'],
}
# The same, where the first words are not enough.
_PATTERNS = {
    "index.json": r'\{\}$|\{\n "\w+": \{\n  "cases": ',
    "*.log": r'\$ ([^\n]*(cmake[^\n]* -G Ninja|uv(\.exe)?"? venv|_dump=|setup\.bat)|[^\n]*\Z)',
    REPRODUCER: r"(?s)(#|//) .*It exits non-zero for as long as the answer is wrong",
    "opgate.*.*": r"[0-9a-f]{64}\n",
    "*.htm*": r"(?s)<!doctype html>.* opgate</title>",
}
_HEAD = 4096
_SIGNS_OF_WORK = ("last-config.json", "manifest.json", "*/*/receipt.json", "code/opgate.*")


def is_ours(path: Path, like: str = "") -> bool:
    """An empty file is too, since nothing in it can be lost. `like` is a name to take it by."""
    name = like or path.name
    if not path.is_file():
        return False
    try:
        with path.open("rb", buffering=0) as stream:
            head = stream.read(_HEAD).decode("latin-1")
            if not head or name.endswith(DRAFT):
                return not path.is_symlink()
            own = (own for glob, own in _BEGINNINGS.items() if fnmatchcase(name, glob))
            if any(
                head.startswith(one) or one.startswith(head) for one in chain.from_iterable(own)
            ):
                return True
            stream.seek(max(path.stat().st_size - len(PAGE_END), 0))
            end = stream.read().decode("latin-1")
    except OSError:
        return False
    patterns = (pattern for glob, pattern in _PATTERNS.items() if fnmatchcase(name, glob))
    return (
        any(re.match(pattern, head) for pattern in patterns)
        or (name.endswith(".py") and end.endswith(MODULE_END))
        or (name == "SHA256SUMS" and is_ours(path.with_name("manifest.json")))
        or (name == "report.html" and (end == PAGE_END or _is_first_releases_page(path)))
    )


def _is_first_releases_page(path: Path) -> bool:
    """That release left a page from a user's template unmarked, but wrote it between these two."""
    before, after = path.with_name("run.json"), path.with_name("summary.json")
    if not (is_ours(before) and is_ours(after)) or b'"untraced"' in before.read_bytes():
        return False
    return before.stat().st_mtime_ns <= path.stat().st_mtime_ns <= after.stat().st_mtime_ns


def strangers(paths: Iterable[Path]) -> Iterator[Path]:
    """What stands in the way of writing these files."""
    folders: set[Path] = set()
    for path in paths:
        folders.add(path.parent)
        if os.path.lexists(path) and not is_ours(path):
            yield path
    for folder in sorted({above for one in folders for above in (one, *one.parents)}):
        if os.path.lexists(folder) and not folder.is_dir():
            yield folder


def strangers_in_cache(work: Path) -> Iterator[Path]:
    """A cache is ours as a whole, once it is marked. Until then it must hold no file."""
    yield from strangers([work / "CACHEDIR.TAG"])
    signs = (one for glob in _SIGNS_OF_WORK for one in work.glob(glob) if is_ours(one))
    if not (is_ours(work / "CACHEDIR.TAG") or any(one.stat().st_size for one in signs)):
        yield from _files_below(work)


def strangers_in(folder: Path, ours: Iterable[Path]) -> Iterator[Path]:
    """For a folder that is to be replaced whole. `ours` are the paths that we may have written."""
    allowed = set(ours)
    yield from strangers([folder / "manifest.json"])
    yield from (one for one in _files_below(folder) if not (one in allowed and is_ours(one)))


def _files_below(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def refuse(found: Iterable[Path], remedy: str = "or choose another `outdir`") -> None:
    if names := list(dict.fromkeys(map(shown, found))):
        listed = ", ".join(names[:20]) + f" and {len(names) - 20:,} more" * (len(names) > 20)
        one = len(names) == 1
        raise UserError(
            f"{listed} {'is' if one else 'are'} in the way, and not opgate's to replace. "
            f"Move {'it' if one else 'them'}, {remedy}"
        )


def remove(paths: Iterable[Path]) -> None:
    """Those of them that are ours."""
    for path in list(filter(is_ours, paths)):
        path.unlink(missing_ok=True)


def prune(folder: Path) -> None:
    """Remove the folders at and below this one that hold nothing."""
    for parent, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            Path(parent).rmdir()
