"""A target's workers over time: started when needed, and replaced when they die."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from types import TracebackType

from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.config.schema import Tuning
from opgate.verify import launch
from opgate.verify.messages import Death, Reply, Request
from opgate.verify.worker import Worker


class Session:
    def __init__(self, plan: Plan, target: Target) -> None:
        self.plan, self.target, self.layout = plan, target, Layout(plan.outdir)
        self.probed = Receipt.read(self.layout.target(target.name))
        self._stack, self._serving = ExitStack(), False
        self._worker: Worker | None = None
        self._tuning: Tuning | None = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._retire()
        self._stack.close()

    def answers(self, op: str, requests: Sequence[Request]) -> Iterator[list[Reply | Death]]:
        """Each request's attempts, in order. One whose worker dies is tried again, alone."""
        done = 0
        while done < len(requests):
            for answer in self._worker_for(op).call(requests[done:]):
                if isinstance(answer, Death) or answer.status == "fatal":
                    again = next(self._worker_for(op).call([requests[done]]))
                    yield [answer, again]
                else:
                    yield [answer]
                done += 1

    def _worker_for(self, op: str) -> Worker:
        tuning = self.target.tuning_for(op)
        if not (self._worker and self._worker.alive and tuning == self._tuning):
            self._retire()
            if not self._serving:
                self._stack.enter_context(launch.service(self.layout, self.target))
                self._serving = True
            self._worker = Worker(launch.launch(self.layout, self.target, tuning))
            self._tuning = tuning
        return self._worker

    def abandon(self) -> None:
        """Call this on leaving `answers` early: the worker is still busy with the rest."""
        self._retire()

    def _retire(self) -> None:
        if self._worker and self._worker.alive:
            self._worker.close()
        self._worker = None
