"""What some work found when it looked at the file system, and whether it would find that now."""

import os
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from opgate import files

UNKNOWN = "changed while in use"  # a state that nothing ever has
_LARGEST_HASHED = 64 << 20  # of the files that were looked at and not opened
_SMALLEST_KEPT = 256 << 10
_SECOND = 10**9
# What opgate itself puts in an output folder, which may be the project's own.
_OUTPUTS = {
    *("work", "store", "cases", "ops", "logs", "packages", "bench", "fuzz", "release", "passed"),
    *("candidate", "summary.json", "junit.xml", "report.html", "diff.md", "records.jsonl"),
    *("run.json", "summary.md"),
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
    return _digest(str(path), *version, found.st_mtime_ns, found.st_dev) + " executable" * bool(
        found.st_mode & 0o100
    )


@cache
def _digest(path: str, inode: int, size: int, changed: int, *more: int) -> str:
    """Compilers and libraries are large, so their digests are kept while they are untouched.

    No program can set a file's time of change. It is trusted only on the same boot, and if it was
    long enough ago for a further change to get another. An image may give all its files one fixed
    time, but that is a whole second.
    """
    is_real = changed % _SECOND and changed < time.time_ns() - 10 * _SECOND
    lasting = size >= _SMALLEST_KEPT and is_real and _boot()
    key = f"{path} {inode} {size} {changed} {more} {_boot()}"
    if lasting and (kept := files.memo.recalled(path, key)):
        return kept.decode()
    try:
        found = files.file_digest(Path(path))
    except PermissionError:
        return "unreadable"
    if lasting:
        files.memo.keep(path, key, found.encode())
    return found


@cache
def _boot() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    return ""


def listing(folder: str, names: Iterable[str], outdir: Path) -> str:
    """A digest of a folder's names, without those that editors, Python and opgate leave."""
    ours = {"__pycache__", *(_OUTPUTS if Path(folder) == outdir else ())}
    if outdir.is_relative_to(folder):
        ours.update(outdir.relative_to(folder).parts[:1])
    kept = (name for name in names if name not in ours and name[0] not in ".#" and name[-1] != "~")
    return files.digest(sorted(kept))
