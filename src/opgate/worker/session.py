"""A target's workers over time: started when needed, and replaced when they die."""

import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import takewhile
from types import TracebackType
from typing import Literal

from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.config.schema import Tuning
from opgate.errors import UserError
from opgate.tracking.trace import Trace
from opgate.worker import launch, sanitizer
from opgate.worker.budget import CrashBudget
from opgate.worker.process import Worker
from opgate.worker.protocol import Death, Reply, Request
from opgate.worker.wrapped import WrappedWorker

_Role = Literal["plain", "forking", "apart"]
_OF_A_CARD = ("gpu", "cuda driver")  # facts
_HISTORY_CALLS, _HISTORY_BYTES = 4096, 64 << 20


class History:
    """The calls that one process has served, or the latest of them."""

    def __init__(self) -> None:
        self.calls, self.whole, self._bytes = deque[Request](), True, 0

    def add(self, request: Request) -> None:
        self.calls.append(request)
        self._bytes += request.bytes
        while len(self.calls) > _HISTORY_CALLS or self._bytes > _HISTORY_BYTES:
            self._bytes -= self.calls.popleft().bytes
            self.whole = False

    def before(self, request: Request) -> "History":
        """Later answers may have been taken before this one was judged."""
        found = History()
        found.calls.extend(takewhile(lambda one: one is not request, self.calls))
        found.whole = self.whole
        return found


def _shares(request: Request) -> bool:
    return not request.alone


class Session:
    def __init__(
        self,
        plan: Plan,
        target: Target,
        timed: bool = False,
        budget: CrashBudget | None = None,
        trace: Trace | None = None,
    ) -> None:
        self.timed, self.budget, self.trace = timed, budget, trace
        self.wrapper: Sequence[str] = ()  # a debugger to run each case under
        self.plan, self.target, self.layout = plan, target, Layout(plan.outdir)
        self.probed = Receipt.read(self.layout.target(target.name))
        self.history = History()  # of the process that gave the latest answer
        self.second_try_seconds = 0.0  # spent on wrong answers
        self._stack, self._serving = ExitStack(), False
        self._workers: dict[_Role, tuple[Tuning, Worker | WrappedWorker]] = {}
        self._histories: dict[_Role, History] = {}
        self._crashing: set[str] = set()

    def __enter__(self) -> "Session":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.abandon()
        self._stack.close()

    def answers(self, op: str, requests: Sequence[Request]) -> Iterator[Reply | Death]:
        """One for each request, in order. After a death, the rest go to a new worker."""
        done = 0
        while done < len(requests):
            alone = requests[done].alone
            together = [requests[done]] if alone else list(takewhile(_shares, requests[done:]))
            if alone:
                self.start_afresh(op)
            worker, role = self.worker_for(op), self._role(op)
            for answer in worker.call(together):
                self.history = self._histories[role]
                if alone or isinstance(answer, Death):
                    self._renew(role)
                    self.expect_crashes(op)
                yield answer
                self.history.add(requests[done])
                done += 1

    def apart(self, op: str, requests: Sequence[Request]) -> Reply | Death:
        """The last answer, or the first death, from a process that serves nothing else."""
        try:
            *_, answer = self._worker("apart", op, self._forks).call(requests)
        finally:
            self._renew("apart")
        return answer

    def late_death(self) -> Death | None:
        """Of a worker after its last answer, as when one of the library's threads crashes."""
        waiting = (one for _, one in self._workers.values() if isinstance(one, Worker))
        return next(filter(None, (one.ending() for one in waiting if one.alive)), None)

    def expect_crashes(self, op: str) -> None:
        """From now on, serve this operator from forks of one process, if the library allows.

        A fork replaces a dead worker in milliseconds, where an import takes seconds. It is not
        the rule, because a forked library may give up its threads, and users' does not.
        """
        if self._forks:
            self._crashing.add(op)

    def start_afresh(self, op: str) -> None:
        """Serve the operator's next case from a process that no earlier one has touched."""
        self.expect_crashes(op)
        self._renew(self._role(op))

    def worker_for(self, op: str) -> Worker | WrappedWorker:
        return self._worker(self._role(op), op, op in self._crashing)

    def abandon(self) -> None:
        """Call this on leaving `answers` early: the worker is still busy with the rest."""
        for _, worker in self._workers.values():
            if worker.alive:
                worker.close()

    @property
    def _forks(self) -> bool:
        able = self.target.library.worker.fork and hasattr(os, "fork")
        return able and self.target.gpu is None and not self.timed

    def _role(self, op: str) -> _Role:
        return "forking" if op in self._crashing else "plain"

    def _renew(self, role: _Role) -> None:
        self._histories[role] = History()
        if role in self._workers and (worker := self._workers[role][1]).alive:
            worker.renew()

    def _worker(self, role: _Role, op: str, forking: bool) -> Worker | WrappedWorker:
        tuning = self.target.tuning_for(op)
        started_with, worker = self._workers.get(role, (None, None))
        if worker and worker.alive and tuning == started_with:
            return worker
        if worker and worker.alive:
            worker.close()
        if not self._serving:
            self._stack.enter_context(launch.service(self.layout, self.target))
            self._serving = True
        how = launch.launch(self.layout, self.target, tuning, self.timed)
        if self.wrapper:
            worker = WrappedWorker(how, self.wrapper)
        elif sanitizer.runs(how):
            folder = self.layout.target(self.target.name) / "scratch"
            worker = sanitizer.SanitizedWorker(how, folder, self.trace)
        else:
            worker = Worker(how, forking, self.trace)
        self._workers[role], self._histories[role] = (tuning, worker), History()
        if isinstance(worker, Worker):
            self._check_card(worker.greeting.facts)
        return worker

    def _check_card(self, facts: Mapping[str, str]) -> None:
        """On a cluster, a result must not be put down to the card that the probe had."""
        for key in _OF_A_CARD:
            if (found := facts.get(key)) != (probed := self.probed.facts.get(key)):
                raise UserError(
                    f"{self.target.name} was started with the {key} {probed}, but this job has "
                    f"{found}; keep a run to cards of one kind"
                )
