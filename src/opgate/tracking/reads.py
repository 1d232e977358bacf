"""What some work found when it looked at the file system, and whether it would find that now."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from opgate import files

UNKNOWN = "changed while in use"  # a state that nothing ever has
_LARGEST_HASHED = 64 << 20  # of the files that were looked at and not opened
# What opgate itself puts in an output folder, which may be the project's own.
_OUTPUTS = {
    *("work", "store", "cases", "ops", "logs", "packages", "bench", "fuzz", "release", "passed"),
    *("candidate", "summary.json", "junit.xml", "report.html", "diff.md", "records.jsonl"),
    "run.json",
}


@dataclass
class Reads:
    """Each key is a question, `KIND:PATH`, and each value the answer that `state` gave."""

    found: dict[str, str] = field(default_factory=dict)
    rewritten: dict[str, str] = field(default_factory=dict)  # read, and then left like this
    blind: str = ""  # why there may be more than these

    @property
    def complete(self) -> bool:
        """Whether the same work, begun now, is sure to find the same if `found` still holds."""
        return not self.blind and not self.rewritten


def changed(found: Mapping[str, str], outdir: Path) -> Iterable[str]:
    return (key for key, was in found.items() if state(key, outdir) != was)


def state(key: str, outdir: Path) -> str:
    kind, _, path = key.partition(":")
    try:
        if kind == "program":
            where = shutil.which(path)
            return content(where) if where else ""
        if kind == "list":
            return listing(path, os.listdir(path), outdir)  # noqa: PTH208
        if kind == "link":
            return files.digest(os.readlink(path))  # noqa: PTH115
        return content(path, opened=kind == "open")
    except OSError:
        return ""


def content(path: str | Path, opened: bool = True) -> str:
    """A file's digest, a word for what is no file, or nothing if nothing is there."""
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return ""
    if (kind := found.st_mode >> 12) != 0o10:
        return "folder" if kind == 0o04 else "special"
    version = found.st_ino, found.st_size, found.st_ctime_ns
    if not opened and found.st_size > _LARGEST_HASHED:
        return repr(version)
    return _digest(str(path), *version) + " executable" * bool(found.st_mode & 0o100)


@cache
def _digest(path: str, *version: int) -> str:
    """Targets share their largest files, so one process hashes each only once."""
    try:
        return files.file_digest(Path(path))
    except PermissionError:
        return "unreadable"


def listing(folder: str, names: Iterable[str], outdir: Path) -> str:
    """A digest of a folder's names, without those that editors, Python and opgate leave."""
    ours = {"__pycache__", *(_OUTPUTS if Path(folder) == outdir else ())}
    if outdir.is_relative_to(folder):
        ours.update(outdir.relative_to(folder).parts[:1])
    kept = (name for name in names if name not in ours and name[0] not in ".#" and name[-1] != "~")
    return files.digest(sorted(kept))
