"""What follows a failure: a second try to place the blame, and giving up on a call."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from opgate.build import tools
from opgate.checks.judge import Finding
from opgate.results.record import NoAnswer, Record
from opgate.worker import blame
from opgate.worker.process import StartError
from opgate.worker.protocol import Death, Reply, Request
from opgate.worker.session import Session

# After this many unexplained ones in one call of one operator, its other cases are not run.
GIVE_UP_AFTER = {"timeout": 3, "memory": 3, "flood": 20, "crash": 100, "protocol": 100}

_DEATHS = set(get_args(NoAnswer)) - {"raises"}
# A fresh worker may take seconds, and a broken library gives thousands of wrong answers.
_CONFIRMED = 3  # wrong answers of a call that recur, after which the rest are taken to
_SECOND_TRY_SECONDS = 60  # for the wrong answers of a whole job
_TRACED, _TRACING_TIMEOUTS = 3, 6  # failures of an operator to trace back, and the time for each


class Setbacks:
    """For one operator on one target."""

    def __init__(self, session: Session, op: str) -> None:
        self.session, self.op = session, op
        self.lenient = False  # whether no call is given up on
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._traced = 0

    def retry(
        self, record: Record, request: Request, judged: Callable[[Reply | Death], Record]
    ) -> None:
        """Try a failed case in a fresh worker, and add to its record what that shows."""
        session, start, died = self.session, time.monotonic(), record.kind in _DEATHS
        key = record.call, record.mode, "recurred"
        spent = self._counts[key] >= _CONFIRMED or session.second_try_seconds > _SECOND_TRY_SECONDS
        if session.wrapper or (session.budget and session.budget.strained) or (spent and not died):
            return

        def recurs(before: Sequence[Request]) -> bool:
            return judged(session.apart(self.op, [*before, request])).is_fault

        # Blame is a courtesy: where no worker starts, the failure stands without it.
        with suppress(StartError, tools.Missing):
            again = judged(session.apart(self.op, [request]))
            record.attempts += [again.as_attempt()] * (died or not again.bad)
            self._counts[key] += again.bad and not died
            if not again.bad:
                record.flaky, message = True, record.message.rstrip()
                record.message = message + blame.NOTE + blame.UNTRACED
                self._traced += 1
                if self._traced <= _TRACED:
                    seconds = _TRACING_TIMEOUTS * session.target.timeout
                    found = blame.trace_back(session.history, recurs, seconds)
                    record.message = message + blame.NOTE + found
        session.second_try_seconds += 0 if died else time.monotonic() - start

    def gives_up(self, record: Record) -> Finding | None:
        """What to record for the call's other cases, if this failure is one too many."""
        if self.lenient or not record.bad or record.kind not in GIVE_UP_AFTER:
            return None
        self._counts[key := (record.call, record.mode, record.kind)] += 1
        if self._counts[key] < GIVE_UP_AFTER[record.kind]:
            return None
        text = f"not run: {self._counts[key]} cases of this call had ended in a {record.kind} error"
        return Finding("error", text, "given_up")


def standing(records: Sequence[Record], earlier: Sequence[Record]) -> list[Record]:
    """Nothing has changed since `earlier`, which are the library's failures, so they stand."""
    faults = {one.key: one for one in sorted(earlier, key=lambda one: len(one.attempts))}
    result = [_after(faults.pop(one.key), one) if one.key in faults else one for one in records]
    # The others are of cases that this run does not have, or of the operator as a whole.
    return [*result, *(one for one in faults.values() if one.case.endswith("[*]"))]


_STANDS = (
    "\nIt passed in a later run with nothing changed, so it fails only now and then. "
    "The failure stands until the library, its binding or its known issues change."
)
_ATTEMPTS_KEPT = 10


def _after(old: Record, new: Record) -> Record:
    if not new.ran:
        return old
    attempts = [*old.attempts, new.as_attempt()][-_ATTEMPTS_KEPT:]
    if new.bad:
        return replace(old, attempts=attempts)
    message = old.message.removesuffix(_STANDS) + _STANDS
    return replace(old, attempts=attempts, flaky=True, message=message)
