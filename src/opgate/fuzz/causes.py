"""Telling failures apart by their cause, as far as a record shows it."""

import re
from typing import NamedTuple

from opgate import dtypes
from opgate.results.record import Record
from opgate.verify.chain import AS_A_WHOLE
from opgate.worker import blame

# What a finding's message gains. It is no part of its cause.
NOTE = "\nfuzzing: "

_PARTICULARS = re.compile(
    "|".join(
        [r"0x[0-9a-f]+", r"\([^()]*\)", r"\[[^][]*\]", *dtypes.ALL, r"[-+]?\d[\d.e+-]*", r"\W"]
    )
)


class Cause(NamedTuple):
    """Modes and dtypes are left out, since they mostly share their code."""

    op: str
    call: str
    check: str
    kind: str
    as_a_whole: bool
    detail: str


def cause_of(record: Record) -> Cause:
    wrong_value = record.kind in ("value", "nonfinite", "unwritten")
    message = record.message.partition(NOTE)[0].partition(blame.NOTE)[0]
    detail = _PARTICULARS.sub("", message) if record.kind in ("raises", "judge") else ""
    kind = "value" if wrong_value else str(record.kind)
    return Cause(record.op, record.call, record.check, kind, message.startswith(AS_A_WHOLE), detail)
