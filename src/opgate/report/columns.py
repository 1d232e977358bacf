"""Every record of a run, packed small enough to travel inside the HTML report.

A record is five numbers, one in each of its pair's columns; text is stored once, in tables. Records
of one (call, mode, check) are neighbours and share a `groups` entry. Each pair is deflated by
itself, so that it can be cached, and the pieces join into one stream of JSON. That is in base64, so
nothing that a library says can end the element that holds it. `templates/report/records.js` is the
reader.
"""

import base64
import json
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any

from opgate.results.changes import RATIO_SCALE
from opgate.results.grouping import by_check, by_pair, in_turn
from opgate.results.record import DTYPES, STATUSES, Record
from opgate.results.records import Pair
from opgate.results.run import Run
from opgate.results.worth import left_out
from opgate.text import clean, tail

STDERR_LINES = 40
PICTURES_SHOWN = 200
# Messages are most of a red run's bytes. Past these, each operator keeps only its first few.
_MOST_MESSAGES, _MOST_BYTES = 60_000, 5_000_000
_FOLDS = (None, 100, 10, 1, 0)


class _Table(dict[Any, int]):
    """Gives each new value the next number."""

    def __missing__(self, value: object) -> int:
        number = self[value] = len(self)
        return number


def pack(run: Run, more: Mapping[str, object]) -> str:
    """`more` travels with the records. Its text must be clean."""
    named = by_pair(run)
    pairs = list(named.values())
    told = [sum(one.count for one in pair.census if _is_foldable(one)) for pair in pairs]
    for fold in _FOLDS:
        if sum(min(count, count if fold is None else fold) for count in told) <= _MOST_MESSAGES:
            found = [
                pieces(pair, fold if count > (fold or 0) else None)
                for pair, count in zip(pairs, told, strict=True)
            ]
            # Targets of one library have the same cases, whose ids are most of the text.
            cases = _Table()
            tables = [cases[ids] for ids, _ in found]
            if sum(map(len, cases)) + sum(len(own) for _, own in found) <= _MOST_BYTES:
                break
    margins = run.comparison.margins if run.comparison else {}
    rest = {
        "tables": tables,
        "statuses": STATUSES,
        "dtypes": DTYPES,
        "ratioScale": RATIO_SCALE,
        "replayFlags": [clean(flag) for flag in run.replay_flags],
        "margins": [margins.get(target, {}).get(op, "") for target, op in named],
        "pictures": _pictures(pairs),
        **more,
    }
    comma = _deflated(",")
    stream = [
        *(_deflated("[["), comma.join(cases), _deflated("],["), comma.join(c for _, c in found)),
        _deflated(f"],{_text(rest)}]", zlib.Z_FINISH),
    ]
    return base64.b64encode(b"".join(stream)).decode()


def pieces(pair: Pair, fold: int | None = None) -> tuple[bytes, bytes]:
    """The pair's table of case ids, and its columns."""
    ids = pair.derived("ids", "", _ids)
    return ids, pair.derived(f"columns-{fold}", "", partial(_columns, fold))


def _pictures(pairs: Sequence[Pair]) -> list[list[object]]:
    """Each with its pair's number and its row there. The pairs take turns."""
    failing = (n for n, pair in enumerate(pairs) if any(r.status == "failed" for r in pair.census))
    queues = (
        [[number, *one] for one in json.loads(pairs[number].derived("pictures", "", _pictured))]
        for number in failing
    )
    return list(islice(in_turn(islice(filter(None, queues), PICTURES_SHOWN)), PICTURES_SHOWN))


def _pictured(records: Sequence[Record]) -> bytes:
    rows = enumerate(one for alike in by_check(records).values() for one in alike)
    found = ((row, one.picture) for row, one in rows if one.picture)
    return _text([[row, vars(one) | {"output": clean(one.output)}] for row, one in found]).encode()


def _deflated(text: str, ending: int = zlib.Z_SYNC_FLUSH) -> bytes:
    """Raw deflate that ends on a byte and refers to nothing before it, so that pieces join."""
    compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return compressor.compress(text.encode()) + compressor.flush(ending)


def _text(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), check_circular=False)


def _numbered(records: Sequence[Record]) -> dict[str, int]:
    return {case: number for number, case in enumerate(dict.fromkeys(one.case for one in records))}


def _ids(records: Sequence[Record]) -> bytes:
    return _deflated(_text(list(map(clean, _numbered(records)))))


def _is_foldable(record: Record) -> bool:
    return record.bad or record.status == "known"


def _columns(fold: int | None, records: Sequence[Record]) -> bytes:
    cases, details, stderrs = _numbered(records), _Table({None: 0}), _Table({"": 0})
    statuses = {status: number for number, status in enumerate(STATUSES)}
    groups = by_check(records)
    ordered = [record for members in groups.values() for record in members]
    places = [cases[record.case] for record in ordered]
    seen = Counter[str]()

    def is_folded(record: Record) -> bool:
        if fold is None or not _is_foldable(record) or (record.picture and fold):
            return False
        seen[record.status] += 1
        return seen[record.status] > fold

    first = records[0]
    columns = {
        "names": list(map(clean, (first.target, first.op, first.family))),
        "status": [statuses[record.status] for record in ordered],
        # Each is the step from the one before: nearly always 1, which costs nothing.
        "case": [place - before for before, place in pairwise([0, *places])],
        "ratio": [_ratio(record.error_ratio) for record in ordered],
        "resolution": [_resolution(record.resolution) for record in ordered],
        "detail": [details[_detail(one, stderrs, is_folded(one))] for one in ordered],
        "groups": [[*map(clean, names), len(members)] for names, members in groups.items()],
        "details": list(details),
        "stderrs": [tail(stderr, STDERR_LINES) for stderr in stderrs],
    }
    return _deflated(_text(columns))


def _ratio(ratio: float | None) -> int:
    """-1 if there is none. The comparison is false for NaN and infinity too."""
    return round(ratio * RATIO_SCALE) if ratio is not None and 0 <= ratio < 1e6 else -1


def _resolution(found: float | None) -> int:
    """Its two digits, after its negative exponent: 3.9e-4 is 439. 0: none; -1: exact."""
    if not found:
        return 0 if found is None else -1
    digits, _, exponent = f"{min(found, 1):.1e}".partition("e")
    return -100 * int(exponent) + int(digits.replace(".", ""))


def _detail(record: Record, stderrs: _Table, folded: bool) -> tuple[object, ...] | None:
    """All that a plain pass does not have, in the order that `records.js` unpacks."""
    if record.status == "passed" and not (record.flaky or record.attempts or record.message):
        return None
    issues = tuple(map(clean, record.issues))
    reason, why = left_out(record) or ("", "")
    counted = record.kind or "", issues, record.flaky, record.covers, reason, why
    if folded:
        return counted
    worst = record.worst and (
        *map(clean, (record.worst.output, record.worst.got, record.worst.want, record.worst.bound)),
        ", ".join(map(str, record.worst.index)),
        record.worst.wrong,
        record.worst.total,
        clean(record.worst.where),
        record.worst.together,
    )
    attempts = tuple(
        (each.status, clean(each.message), clean(each.signal or ""), stderrs[each.stderr])
        for each in record.attempts
    )
    said = clean(record.message), clean(record.signal or ""), stderrs[record.stderr]
    return *counted, *said, worst, attempts
