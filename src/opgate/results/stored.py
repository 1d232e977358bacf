"""A finished run on disk, for `merge`, `diff`, `baseline` and `from`.

`records.jsonl` has its records, and `run.json` all the rest, with checksums of both.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from opgate import files
from opgate.errors import UserError
from opgate.results import sums
from opgate.results.names import RECORDS as RECORDS
from opgate.results.names import RUN as RUN
from opgate.results.record import Record
from opgate.results.records import Records
from opgate.results.run import Run

FORMAT = 1

_Stored = TypeVar("_Stored")


def write(run: Run, folder: Path) -> None:
    checksum = hashlib.sha256()

    def lines() -> Iterator[bytes]:
        for pair in (one for target in run.targets for one in target.records.pairs.values()):
            checksum.update(own := pair.lines())
            yield own

    files.write(folder / RECORDS, lines())
    rest = asdict(replace(run, targets=[replace(one, records=Records()) for one in run.targets]))
    for target in rest["targets"]:
        del target["records"]
    content = {"records_sha256": checksum.hexdigest(), "run": rest}
    files.write(folder / RUN, json.dumps(sealed(content, FORMAT)))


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
    if files.file_digest(folder / RECORDS) != content.get("records_sha256"):
        raise UserError(f"{folder / RECORDS} was altered or cut short, or is of another run")
    run = as_instance(Run, content.get("run"), folder / RUN)
    if with_records:
        with (folder / RECORDS).open("rb") as lines:
            records = [Record.from_json(json.loads(line)) for line in lines]
        for target in run.targets:
            target.records = Records.of(one for one in records if one.target == target.name)
    return run
