"""A finished run on disk, for `merge`, `diff`, `baseline` and `from`.

`records.jsonl` has its records, and `run.json` all the rest, with checksums of both.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from opgate import files
from opgate.errors import UserError
from opgate.results import sums
from opgate.results.names import RECORDS as RECORDS
from opgate.results.names import RUN as RUN
from opgate.results.records import Records, StreamedPair
from opgate.results.run import Run

FORMAT = 1

_Stored = TypeVar("_Stored")


def write(run: Run, folder: Path) -> None:
    checksum = _write_records(run, folder / RECORDS)
    rest = asdict(replace(run, targets=[replace(one, records=Records()) for one in run.targets]))
    for target in rest["targets"]:
        del target["records"]
    content = {"records_sha256": checksum, "run": rest}
    files.write(folder / RUN, json.dumps(sealed(content, FORMAT)))


def _write_records(run: Run, path: Path) -> str:
    """Returns the file's digest. If no record has changed, the last run's file is put back."""
    pairs = [one for target in run.targets for one in target.records.pairs.values()]
    key = files.digest([one.digest for one in pairs])
    spare = files.memo.spare(RECORDS) if all(one.digest for one in pairs) else None
    kept = spare and files.memo.recalled(RECORDS, key)
    if spare and kept and kept.decode() == files.file_digest(spare):
        with suppress(OSError):
            path.hardlink_to(spare)
            return kept.decode()
    checksum = hashlib.sha256()

    def lines() -> Iterator[bytes]:
        for pair in pairs:
            checksum.update(own := pair.lines())
            yield own

    files.write(path, lines())
    if spare:
        files.memo.keep(RECORDS, key, checksum.hexdigest().encode())
        with suppress(OSError):
            spare.unlink(missing_ok=True)
            spare.hardlink_to(path)
    return checksum.hexdigest()


def sealed(content: dict[str, Any], version: int) -> dict[str, Any]:
    return {"format": version, "sha256": files.digest(content), **content}


def read_json(path: Path, version: int) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
        found = data.pop("format")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise UserError(f"{path} was cut short, or is not opgate's") from None
    if found != version:
        raise UserError(f"{path} has format {found}, and this opgate reads {version}; upgrade it")
    return dict(data)


def read_sealed(path: Path, version: int) -> dict[str, Any]:
    content = read_json(path, version)
    if content.pop("sha256", None) != files.digest(content):
        raise UserError(f"{path} was altered: it does not match its own checksum")
    return content


def as_instance(kind: type[_Stored], data: Any, path: Path) -> _Stored:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(kind).validate_python(data)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise UserError(f"{path} cannot be used: {where}: {error.errors()[0]['msg']}") from None


def folder_of(path: Path) -> Path:
    """A run may be named by its folder, or by any file in it."""
    if not path.exists():
        raise UserError(f"there is no folder {path}")
    return path.parent if path.is_file() else path


def read(path: Path, with_records: bool = True) -> Run:
    folder = folder_of(path)
    if (folder / sums.NAME).exists() or (folder / "manifest.json").exists():
        sums.check(folder)
    for name in (one for one in (RUN, RECORDS) if not (folder / one).is_file()):
        raise UserError(f"{folder} is not a finished run or a bundle: it has no {name}")
    content = read_sealed(folder / RUN, FORMAT)
    digest, blocks = _scanned(folder / RECORDS) if with_records else (None, {})
    if (digest or files.file_digest(folder / RECORDS)) != content.get("records_sha256"):
        raise UserError(f"{folder / RECORDS} was altered or cut short, or is of another run")
    run = as_instance(Run, content.get("run"), folder / RUN)
    targets = {target.name: target for target in run.targets}
    for (name, op), own in blocks.items():
        if name in targets:
            read_own = partial(_lines, (folder / RECORDS).absolute(), tuple(own))
            targets[name].records.pairs[op] = StreamedPair(read_own)
    return run


class _Block(NamedTuple):
    """Neighbouring lines of one operator on one target."""

    start: int
    size: int
    sha256: bytes


def _scanned(path: Path) -> tuple[str, dict[tuple[str, str], list[_Block]]]:
    """The file's digest, and where each pair's records are in it."""
    whole, start, found = hashlib.sha256(), 0, dict[tuple[str, str], list[_Block]]()
    with path.open("rb") as lines:
        # A record begins with its format, target and operator. In a string, a quote is escaped.
        for _, alike in groupby(lines, lambda line: line.partition(b', "family": "')[0]):
            whole.update(text := b"".join(alike))
            try:
                first = json.loads(text.partition(b"\n")[0])
                own = found.setdefault((first["target"], first["op"]), [])
            except (ValueError, KeyError, TypeError, RecursionError):
                return "not records", {}
            own.append(_Block(start, len(text), hashlib.sha256(text).digest()))
            start += len(text)
    return whole.hexdigest(), found


def _lines(path: Path, blocks: Sequence[_Block]) -> bytes:
    found = []
    with suppress(OSError), path.open("rb") as stream:
        for block in blocks:
            stream.seek(block.start)
            found.append(stream.read(block.size))
    if [hashlib.sha256(one).digest() for one in found] != [one.sha256 for one in blocks]:
        raise UserError(f"{files.shown(path)} changed while it was being read")
    return b"".join(found)
