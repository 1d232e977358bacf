"""What has been worked out for one operator at one seed, kept for other targets and later runs.

Inputs and expectations are entries of packs. A pack is written once, and never changed: a sealed
index, and then its entries, each of which has a checksum in the index. Answers that were judged
right have a file of their own. What is damaged or missing is simply made again.
"""

import hashlib
import os
import pickle
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np

from opgate import files
from opgate.dtypes import Array
from opgate.tracking import audit, reads

_Value = TypeVar("_Value")

_PACK_BYTES = 16 << 20  # a pack is written once it has so many
_LARGEST_ENTRY = 64 << 20
_SPARE_DISK = 1 << 30  # the least that is left for results
_MOST_ANSWERS = 200_000
_MISSING = object()


class Passed(NamedTuple):
    """What a record says of a right answer."""

    error_ratio: float | None
    resolution: float | None


def key_of(*parts: bytes | Array) -> bytes:
    """The caller sees to it that other parts cannot join to the same bytes."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, bytes):
            digest.update(part)
        else:  # a small array is quicker to copy
            digest.update(part.tobytes() if part.size < 4096 else part.ravel().view(np.uint8).data)
    return digest.digest()[:16]


@dataclass
class Folder:
    """Where all operators' files are, and how much they may take."""

    path: Path
    outdir: Path
    limit: int  # bytes
    since: float  # the start of the run
    _room: int = 0  # what may be written before the sizes are counted again

    def has_room(self, size: int) -> bool:
        if size > self._room:
            disk = shutil.disk_usage(self.outdir)
            free = disk.free - min(max(disk.total // 10, _SPARE_DISK), 8 * _SPARE_DISK)
            self._room = min(self.trim(size), free, max(size, self.limit // 32))
        fits = size <= self._room
        self._room -= size * fits
        return fits

    def trim(self, wanted: int = 0) -> int:
        """Remove the files that were used longest ago until so many bytes fit. Returns the room.

        Those of this run stay. Or a run that outgrows the limit would remove each file just before
        the next run wanted it.
        """
        found = []
        for entry in os.scandir(self.path) if self.path.is_dir() else ():
            with suppress(OSError):
                found.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
        room = self.limit - sum(size for _, size, _ in found)
        for used, size, name in sorted(found):
            if room >= wanted or used >= self.since:
                break
            with suppress(OSError):
                Path(name).unlink()
                room += size
        return room


class ReferenceCache:
    """`name` stands for all that the entries depend on. With no folder, only answers are kept."""

    def __init__(self, folder: Folder | None = None, name: str = "", own: bool = False) -> None:
        """A library's `own` operator may read files, and then its entries depend on those too."""
        self._folder, self._name, self._own = folder, name, own
        self._index: dict[bytes, tuple[IO[bytes], int, int, bytes]] = {}
        self._streams: list[IO[bytes]] = []
        self._new: dict[bytes, bytes] = {}
        self._new_bytes, self.is_full = 0, False
        self._answers: dict[bytes, Passed] = {}  # of this run
        self._earlier_answers: dict[bytes, Any] = {}
        if folder:
            for path in folder.path.glob(f"{name}.*.pack"):
                self._open(path)
            self._read_answers(folder.path / f"{name}.answers")

    def __enter__(self) -> "ReferenceCache":
        return self

    def __exit__(self, *_: object) -> None:
        self._write_pack()
        self._write_answers()
        for stream in self._streams:
            stream.close()

    def __contains__(self, key: bytes) -> bool:
        return key in self._index or key in self._new

    def kept(self, key: bytes, make: Callable[[], _Value]) -> _Value:
        if not self._folder:
            return make()
        found: Any = self._load(key)
        if found is _MISSING:
            self._add(key, found := make())
        value: _Value = found
        return value

    def recalled(self, answer: bytes) -> Passed | None:
        if answer not in self._answers and answer in self._earlier_answers:
            self._answers[answer] = Passed(*self._earlier_answers[answer])
        return self._answers.get(answer)

    def accept(self, answer: bytes, passed: Passed) -> None:
        if len(self._answers) < _MOST_ANSWERS:
            self._answers[answer] = passed

    def _load(self, key: bytes) -> Any:
        if key in self._new:
            return pickle.loads(self._new[key])
        if key in self._index:
            stream, start, size, checksum = self._index[key]
            with suppress(OSError):
                stream.seek(start)
                if key_of(body := stream.read(size)) == checksum:
                    return pickle.loads(body)
            self._discard(stream)
        return _MISSING

    def _discard(self, stream: IO[bytes]) -> None:
        self._index = {key: one for key, one in self._index.items() if one[0] is not stream}
        stream.close()
        with suppress(OSError):
            Path(stream.name).unlink()

    def _add(self, key: bytes, value: object) -> None:
        if self.is_full:
            return
        parts = _Parts()
        # A user's accuracy class may hold something that cannot be pickled.
        with suppress(_TooLarge, pickle.PicklingError, AttributeError, TypeError):
            pickle.Pickler(parts, pickle.HIGHEST_PROTOCOL).dump(value)
            self._new[key] = b"".join(parts)
            self._new_bytes += parts.size
        assert self._folder
        if self._new_bytes >= min(_PACK_BYTES, self._folder.limit // 8):
            self._write_pack()

    def _open(self, path: Path) -> None:
        with suppress(OSError):
            self._streams.append(stream := path.open("rb"))
            if (index := self._unsealed(stream)) is None:
                self._discard(stream)
                return
            start = stream.tell()
            for key, size, checksum in index:
                self._index[key] = stream, start, size, checksum
                start += size
            os.utime(path)

    def _read_answers(self, path: Path) -> None:
        with suppress(OSError), path.open("rb") as stream:
            self._earlier_answers = self._unsealed(stream) or {}
            os.utime(path)

    def _sealed(self, content: object) -> bytes:
        assert self._folder
        read = {
            key: reads.state(key, self._folder.outdir) for key in list(audit.touched) * self._own
        }
        body = pickle.dumps((read, content))
        return key_of(self._name.encode(), body) + len(body).to_bytes(4, "little") + body

    def _unsealed(self, stream: IO[bytes]) -> Any:
        assert self._folder
        seal, size = stream.read(16), int.from_bytes(stream.read(4), "little")
        if key_of(self._name.encode(), body := stream.read(min(size, _LARGEST_ENTRY))) != seal:
            return None
        read, content = pickle.loads(body)
        if any(reads.changed(read, self._folder.outdir)):
            return None
        audit.touched.update(dict.fromkeys(read))  # the results depend on them too
        return content

    def _write_pack(self) -> None:
        if self._new:
            index = [(key, len(body), key_of(body)) for key, body in self._new.items()]
            name = f"{self._name}.{uuid.uuid4().hex[:12]}.pack"
            if path := self._write(name, [self._sealed(index), *self._new.values()]):
                self._open(path)
            self._new, self._new_bytes, self.is_full = {}, 0, not path

    def _write_answers(self) -> None:
        """This run's come first, so that those of old builds drop out."""
        if self._folder and not self._answers.keys() <= self._earlier_answers.keys():
            own = {key: tuple(one) for key, one in self._answers.items()}
            older = (pair for pair in self._earlier_answers.items() if pair[0] not in own)
            every = own | dict(islice(older, _MOST_ANSWERS - len(own)))
            self._write(f"{self._name}.answers", [self._sealed(every)])

    def _write(self, name: str, parts: list[bytes]) -> Path | None:
        assert self._folder
        with suppress(OSError):  # whoever must write a result will say what is wrong with the disk
            if self._folder.has_room(sum(map(len, parts))):
                files.write(path := self._folder.path / name, parts)
                return path
        return None


class _TooLarge(Exception):
    pass


class _Parts(list[Any]):
    """Takes what a pickler writes. Large arrays come as they are, so nothing is copied in vain."""

    size = 0

    def write(self, data: Any) -> None:
        part = data.raw() if isinstance(data, pickle.PickleBuffer) else data
        self.size += len(part)
        if self.size > _LARGEST_ENTRY:
            raise _TooLarge
        self.append(part)
