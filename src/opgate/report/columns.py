"""Every record of a run, packed small enough to travel inside the HTML report.

A record is five numbers, one in each of its pair's columns; text is stored once, in tables. Records
of one (call, mode) are neighbours and share a `groups` entry. Each pair is deflated by itself, so
that it can be cached, and the pieces join into one stream of JSON. That is in base64, so nothing
that a library says can end the element that holds it. `templates/report/records.js` is the reader.
"""

import base64
import json
import math
import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from opgate.results.grouping import by_pair, group
from opgate.results.record import STATUSES, Record
from opgate.results.records import Pair
from opgate.results.run import Run
from opgate.text import clean, tail

STDERR_LINES = 40
RATIO_SCALE = 1000  # error ÷ bound travels in thousandths; -1 if there is none


class _Table(dict[Any, int]):
    """Gives each new value the next number."""

    def __missing__(self, value: object) -> int:
        number = self[value] = len(self)
        return number


def pack(run: Run) -> str:
    # Targets of one library have the same cases, whose ids are most of the text.
    cases, pairs, tables = _Table(), [], []
    for pair in by_pair(run).values():
        ids, columns = pieces(pair)
        tables.append(cases[ids])
        pairs.append(columns)
    rest = {
        "tables": tables,
        "statuses": STATUSES,
        "ratioScale": RATIO_SCALE,
        "replayFlags": [clean(flag) for flag in run.replay_flags],
    }
    comma = _deflated(",")
    stream = [
        *(_deflated("[["), comma.join(cases), _deflated("],["), comma.join(pairs)),
        _deflated(f"],{json.dumps(rest)}]", zlib.Z_FINISH),
    ]
    return base64.b64encode(b"".join(stream)).decode()


def pieces(pair: Pair) -> tuple[bytes, bytes]:
    """The pair's table of case ids, and its columns."""
    return pair.derived("ids", "", _ids), pair.derived("columns", "", _columns)


def _deflated(text: str, ending: int = zlib.Z_SYNC_FLUSH) -> bytes:
    """Raw deflate that ends on a byte and refers to nothing before it, so that pieces join."""
    compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return compressor.compress(text.encode()) + compressor.flush(ending)


def _piece(value: object) -> bytes:
    return _deflated(json.dumps(value, separators=(",", ":"), check_circular=False))


def _numbered(records: Sequence[Record]) -> dict[str, int]:
    return {case: number for number, case in enumerate(dict.fromkeys(one.case for one in records))}


def _ids(records: Sequence[Record]) -> bytes:
    return _piece(list(map(clean, _numbered(records))))


def _columns(records: Sequence[Record]) -> bytes:
    cases, details, stderrs = _numbered(records), _Table({None: 0}), _Table({"": 0})
    statuses = {status: number for number, status in enumerate(STATUSES)}
    groups = group(records, lambda one: (one.target, one.op, one.family, one.call, one.mode))
    ordered = [record for members in groups.values() for record in members]
    places = [cases[record.case] for record in ordered]
    return _piece(
        {
            "status": [statuses[record.status] for record in ordered],
            # Each is the step from the one before: nearly always 1, which costs nothing.
            "case": [place - before for before, place in pairwise([0, *places])],
            "ratio": [_ratio(record.error_ratio) for record in ordered],
            "resolution": [_resolution(record.resolution) for record in ordered],
            "detail": [details[_detail(record, stderrs)] for record in ordered],
            "groups": [[*map(clean, names), len(members)] for names, members in groups.items()],
            "details": list(details),
            "stderrs": [tail(stderr, STDERR_LINES) for stderr in stderrs],
        }
    )


def _ratio(ratio: float | None) -> int:
    # The comparison is false for NaN and infinity too.
    return round(ratio * RATIO_SCALE) if ratio is not None and 0 <= ratio < 1e6 else -1


def _resolution(found: float | None) -> int:
    """In eighths of an octave below 1, which is as fine as its two digits. 0: none; -1: exact."""
    return 0 if found is None else 1 - round(8 * math.log2(found)) if found > 0 else -1


def _detail(record: Record, stderrs: _Table) -> tuple[object, ...] | None:
    """All that a plain pass does not have, in the order that `records.js` unpacks."""
    if record.status == "passed" and not (record.flaky or record.attempts or record.message):
        return None
    worst = record.worst and (
        *map(clean, (record.worst.output, record.worst.got, record.worst.want, record.worst.bound)),
        ", ".join(map(str, record.worst.index)),
        record.worst.wrong,
        record.worst.total,
    )
    attempts = tuple(
        (each.status, clean(each.message), clean(each.signal or ""), stderrs[each.stderr])
        for each in record.attempts
    )
    return (
        clean(record.message),
        record.kind or "",
        clean(record.signal or ""),
        tuple(map(clean, record.issues)),
        record.flaky,
        stderrs[record.stderr],
        record.covers,
        worst,
        attempts,
    )
