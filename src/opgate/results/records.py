"""A target's records, by operator.

Kept records stay on disk. What the reports make of each operator's is cached under their digest, so
a merge parses only those that have changed, and holds only one operator's at a time.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from opgate import codebase, files
from opgate.results.record import STATUSES, Record, decode, encode


@dataclass
class RecordGroup(Record):
    """The first of some records that differ only in their cases, standing for them all."""

    count: int = 1


def totals_of(census: Iterable[RecordGroup]) -> dict[str, int]:
    counts = Counter[str]()
    for alike in census:
        counts[alike.status] += alike.count
    return {status: counts[status] for status in STATUSES}


def flaky_in(census: Iterable[RecordGroup]) -> int:
    return sum(alike.count for alike in census if alike.flaky)


class Pair:
    """The records of one operator on one target."""

    digest = ""  # of its lines, where that is known without reading them

    def __init__(self, records: Sequence[Record]) -> None:
        self._records, self._derived = records, dict[tuple[str, str], bytes]()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pair) and self.lines() == other.lines()

    def records(self) -> Sequence[Record]:
        return self._records

    def lines(self) -> bytes:
        return encode(self._records)

    def derived(self, name: str, key: str, make: Callable[[Sequence[Record]], bytes]) -> bytes:
        """Something made from the records. `key` stands for all else that it depends on."""
        if (name, key) not in self._derived:
            self._derived[name, key] = make(self._records)
        return self._derived[name, key]

    @cached_property
    def census(self) -> list[RecordGroup]:
        """Enough for every count, in a few records whose `covers` and ratios speak for the rest."""
        return [RecordGroup(**row) for row in json.loads(self.derived("census", "", _census))]


class StoredPair(Pair):
    def __init__(
        self, read: Callable[[], bytes], digest: str, cache: Path, records: Sequence[Record] = ()
    ) -> None:
        """`cache` is the stem of the files for what is derived. `records` spares parsing them."""
        super().__init__(records)
        self._read, self.digest, self._cache = read, digest, cache

    def records(self) -> Sequence[Record]:
        return self._records or decode(self._read())

    def lines(self) -> bytes:
        return self._read()

    def derived(self, name: str, key: str, make: Callable[[Sequence[Record]], bytes]) -> bytes:
        whole_key = f"{self.digest} {codebase.digest()} {key}"
        return files.cached(Path(f"{self._cache}.{name}"), whole_key, lambda: make(self.records()))


class StreamedPair(Pair):
    """Of a finished run's file. It holds on to nothing but its census."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        super().__init__(())
        self._read = read

    def records(self) -> Sequence[Record]:
        return _latest(self._read)

    def lines(self) -> bytes:
        return self._read()

    def derived(self, name: str, key: str, make: Callable[[Sequence[Record]], bytes]) -> bytes:
        return make(self.records())


@lru_cache(1)
def _latest(read: Callable[[], bytes]) -> Sequence[Record]:
    return decode(read())


def _census(records: Sequence[Record]) -> bytes:
    rows: dict[object, RecordGroup] = {}
    for one in records:
        reason = one.message if one.status == "skipped" else None
        key = one.call, one.check, one.status, one.kind, one.flaky, reason, *one.issues
        if (row := rows.get(key)) is None:
            rows[key] = RecordGroup(
                **vars(replace(one, worst=None, picture=None, stderr="", attempts=[]))
            )
            continue
        row.count, row.covers = row.count + 1, row.covers + one.covers
        if one.error_ratio is not None:
            row.error_ratio = max(one.error_ratio, row.error_ratio or 0.0)
        if one.resolution is not None and (
            row.resolution is None or one.resolution < row.resolution
        ):
            row.resolution = one.resolution
    return json.dumps(list(map(vars, rows.values()))).encode()


@dataclass
class Records:
    pairs: dict[str, Pair] = field(default_factory=dict)  # only operators that have records

    # pydantic checks a stored run, whose records are in a file of their own.
    __pydantic_config__ = {"arbitrary_types_allowed": True}  # noqa: RUF012

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Records":
        by_op: dict[str, list[Record]] = {}
        for record in records:
            by_op.setdefault(record.op, []).append(record)
        return cls({op: Pair(own) for op, own in by_op.items()})

    def __iter__(self) -> Iterator[Record]:
        return (record for pair in self.pairs.values() for record in pair.records())

    @property
    def census(self) -> list[RecordGroup]:
        return [alike for pair in self.pairs.values() for alike in pair.census]
