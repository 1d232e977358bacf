"""A second try of a failed case, which places the blame and changes no verdict."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import get_args

from opgate.build import tools
from opgate.results.record import NoAnswer, Record
from opgate.worker import blame
from opgate.worker.process import StartError
from opgate.worker.protocol import Death, Reply, Request
from opgate.worker.session import Session

_DEATHS = set(get_args(NoAnswer)) - {"raises"}
# A fresh worker may take seconds, and a broken library gives thousands of wrong answers.
_CONFIRMED = 3  # wrong answers of a call that recur, after which the rest are taken to
_SECOND_TRY_SECONDS = 60  # for the wrong answers of a whole job
_TRACED, _TRACING_TIMEOUTS = 3, 6  # failures of an operator to trace back, and the time for each


class Retries:
    """For one operator on one target."""

    def __init__(self, session: Session, op: str) -> None:
        self.session, self.op = session, op
        self._recurred: Counter[tuple[str, str]] = Counter()
        self._traced = 0

    def retry(
        self, record: Record, request: Request, judged: Callable[[Reply | Death], Record]
    ) -> None:
        """Try a failed case in a fresh worker, and add to its record what that shows."""
        session, start, died = self.session, time.monotonic(), record.kind in _DEATHS
        key = record.call, record.mode
        spent = (
            self._recurred[key] >= _CONFIRMED or session.second_try_seconds > _SECOND_TRY_SECONDS
        )
        if session.wrapper or (session.budget and session.budget.strained) or (spent and not died):
            return

        def recurs(before: Sequence[Request]) -> bool:
            return judged(session.apart(self.op, [*before, request])).is_fault

        # Blame is a courtesy: where no worker starts, the failure stands without it.
        with suppress(StartError, tools.Missing):
            again = judged(session.apart(self.op, [request]))
            record.attempts += [again.as_attempt()] * (died or not again.bad)
            self._recurred[key] += again.bad and not died
            if not again.bad:
                record.flaky, message = True, record.message.rstrip()
                record.message = message + blame.NOTE + blame.UNTRACED
                self._traced += 1
                if self._traced <= _TRACED:
                    seconds = _TRACING_TIMEOUTS * session.target.timeout
                    found = blame.trace_back(session.history.before(request), recurs, seconds)
                    record.message = message + blame.NOTE + found
        session.second_try_seconds += 0 if died else time.monotonic() - start
