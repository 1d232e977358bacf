"""Stored results: a file for each (target, operator), valid only under its fingerprint.

The first line is a header, and each further line a record. A file that is cut short, altered or
from other code counts as no result, and its work is done again. What the workers read is in a
file of its own, which many results share.
"""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from opgate import files
from opgate.errors import UserError
from opgate.results.record import FORMAT, Record, decode, encode
from opgate.results.records import StoredPair

READS = "reads-*.json"


@dataclass(frozen=True)
class Header:
    format: int
    fingerprint: str
    sha256: str  # of the lines that follow
    bad: int
    interrupted: bool = False  # this run reports it, and the next does its work again
    reads: str = ""  # the digest of what the workers read
    subject: str = ""  # the part of the fingerprint that does not choose the cases
    unproven: str = ""  # why that may not be all, so that the next run does the work again
    calls: str = ""  # of all the library's bindings, if another's call may have caused a failure


def write(
    path: Path, fingerprint: str, records: Sequence[Record], reads: bytes = b"", **more: str
) -> None:
    """`more` has the header's last fields."""
    body, bad = encode(records), [record for record in records if record.bad]
    interrupted = any(record.kind == "unrecorded" for record in bad)
    read = _digest(reads) if reads else ""
    if read and read_reads(path.parent, read) is None:
        files.write(_reads_path(path.parent, read), reads)
    first = Header(FORMAT, fingerprint, _digest(body), len(bad), interrupted, read, **more)
    files.write(path, [f"{json.dumps(asdict(first))}\n".encode(), body])


def peek(path: Path) -> Header | None:
    """The header, whatever its fingerprint, and whether or not the rest is whole."""
    with suppress(OSError, ValueError, TypeError), path.open("rb") as stream:
        return Header(**json.loads(stream.readline()))
    return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _reads_path(folder: Path, digest: str) -> Path:
    return folder / READS.replace("*", digest[:16])


def read_reads(folder: Path, digest: str) -> bytes | None:
    with suppress(OSError):
        if _digest(content := _reads_path(folder, digest).read_bytes()) == digest:
            return content
    return None


def unused_reads(folder: Path) -> set[Path]:
    """The files of reads that no result of a target names any more."""
    headers = filter(None, map(peek, folder.glob("*.jsonl")))
    return set(folder.glob(READS)) - {_reads_path(folder, one.reads) for one in headers}


def _open(path: Path, fingerprint: str) -> tuple[Header, bytes] | None:
    try:
        first, _, body = path.read_bytes().partition(b"\n")
        found = Header(**json.loads(first))
    except (OSError, ValueError, TypeError):
        return None
    current = (found.format, found.fingerprint) == (FORMAT, fingerprint)
    return (found, body) if current and found.sha256 == _digest(body) else None


def header(path: Path, fingerprint: str) -> Header | None:
    opened = _open(path, fingerprint)
    return opened[0] if opened else None


def read(path: Path, fingerprint: str) -> list[Record] | None:
    opened = _open(path, fingerprint)
    return decode(opened[1]) if opened else None


def open_lazily(
    path: Path, fingerprint: str, cache: Path, records: Sequence[Record] = ()
) -> StoredPair | None:
    """The result, to be read when it is needed."""
    if not (first := header(path, fingerprint)):
        return None

    def lines() -> bytes:
        opened = _open(path, fingerprint)
        if not opened or opened[0] != first:
            raise UserError(f"{files.shown(path)} changed while it was being reported; run again")
        return opened[1]

    return StoredPair(lines, first.sha256, cache, records)
