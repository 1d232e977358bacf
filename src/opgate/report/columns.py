"""Every record of a run, packed small enough to travel inside the HTML report.

A record is four numbers, one in each column; text is stored once, in tables. Records of one
(target, operator, call, mode) are neighbours and share a `groups` entry. The result is gzipped
and in base64, so nothing that a library says can end the element that holds it.
`templates/report/records.js` is the reader.
"""

import base64
import gzip
import json
from typing import Any

from opgate.report.grouping import by_pair, group
from opgate.report.text import clean, tail
from opgate.results.record import STATUSES, Record
from opgate.results.run import Run

STDERR_LINES = 40
RATIO_SCALE = 1000  # error ÷ bound travels in thousandths; -1 if there is none


class _Table(dict[Any, int]):
    """Gives each new value the next number."""

    def __missing__(self, value: object) -> int:
        number = self[value] = len(self)
        return number


def pack(run: Run) -> str:
    text = json.dumps(columns(run), separators=(",", ":"), check_circular=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def columns(run: Run) -> dict[str, Any]:
    cases, details, stderrs = _Table(), _Table({None: 0}), _Table({"": 0})
    statuses = {status: number for number, status in enumerate(STATUSES)}
    groups, ordered = [], []
    # An operator's targets side by side: they repeat each other, within gzip's short memory.
    for pairs in group(by_pair(run).items(), lambda pair: pair[0][1]).values():
        for (target, op), records in pairs:
            for (call, mode), alike in group(records, lambda r: (r.call, r.mode)).items():
                groups.append([*map(clean, (target, op, alike[0].family, call, mode)), len(alike)])
                ordered += alike
    return {
        "status": [statuses[record.status] for record in ordered],
        "case": [cases[record.case] for record in ordered],
        "ratio": [_ratio(record.error_ratio) for record in ordered],
        "detail": [details[_detail(record, stderrs)] for record in ordered],
        "groups": groups,
        "statuses": STATUSES,
        "cases": [clean(case) for case in cases],
        "details": list(details),
        "stderrs": [tail(stderr, STDERR_LINES) for stderr in stderrs],
        "ratioScale": RATIO_SCALE,
        "replayFlags": [clean(flag) for flag in run.replay_flags],
    }


def _ratio(ratio: float | None) -> int:
    # The comparison is false for NaN and infinity too.
    return round(ratio * RATIO_SCALE) if ratio is not None and 0 <= ratio < 1e6 else -1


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
