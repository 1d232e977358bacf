"""Kept results: a file for each (target, operator), valid only under its fingerprint.

The first line is a header, and each further line a record. A file that is cut short, altered or
from other code counts as no result, and its work is done again.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from opgate import files
from opgate.results.record import FORMAT, Record


@dataclass(frozen=True)
class Header:
    format: int
    fingerprint: str
    sha256: str  # of the lines that follow
    bad: int


def write(path: Path, fingerprint: str, records: Sequence[Record]) -> None:
    body = "".join(f"{json.dumps(record.to_json())}\n" for record in records).encode()
    bad = sum(record.bad for record in records)
    first = Header(FORMAT, fingerprint, hashlib.sha256(body).hexdigest(), bad)
    files.write(path, f"{json.dumps(asdict(first))}\n".encode() + body)


def _open(path: Path, fingerprint: str) -> tuple[Header, bytes] | None:
    try:
        first, _, body = path.read_bytes().partition(b"\n")
        found = Header(**json.loads(first))
    except (OSError, ValueError, TypeError):
        return None
    whole = found.sha256 == hashlib.sha256(body).hexdigest()
    return (
        (found, body)
        if whole and (found.format, found.fingerprint) == (FORMAT, fingerprint)
        else None
    )


def header(path: Path, fingerprint: str) -> Header | None:
    opened = _open(path, fingerprint)
    return opened[0] if opened else None


def read(path: Path, fingerprint: str) -> list[Record] | None:
    if not (opened := _open(path, fingerprint)):
        return None
    return [Record.from_json(json.loads(line)) for line in opened[1].splitlines()]
