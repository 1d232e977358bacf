"""A worker under NVIDIA's compute-sanitizer, whose findings are put on their cases.

The tool writes to a log, and lets the program go on. So the worker gets one request at a time,
and the log is read after each.
"""

import re
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from opgate.tracking.trace import Trace
from opgate.worker.process import STDERR_KEPT, Launch, StartError, Worker
from opgate.worker.protocol import Death, Fetch, Reply, Request

_NAME = "compute-sanitizer"
# It would otherwise stop printing after 100 findings, give up on a slow import, and report the
# errors of API calls that a library expects and handles.
_USUAL = {"--print-limit": "0", "--launch-timeout": "0", "--report-api-errors": "no"}
_NO_FINDING = re.compile(r"COMPUTE-SANITIZER|\w+ SUMMARY:.*|")
_PRINTING_SECONDS = 0.01  # the log is written by another process than the worker


def runs(launch: Launch) -> bool:
    return Path(launch.command[0]).stem == _NAME


class SanitizedWorker(Worker):
    def __init__(self, launch: Launch, folder: Path, trace: Trace | None) -> None:
        self._log = folder / f"sanitizer-{uuid.uuid4().hex}.log"
        self._said = ""  # what was in the log, once that is gone
        program, *rest = launch.command
        given = {word.partition("=")[0] for word in rest}
        if "--log-file" in given:
            raise StartError(f"opgate reads the log of {_NAME}, so leave out --log-file")
        own = [word for pair in _USUAL.items() if pair[0] not in given for word in pair]
        log = str(self._log.absolute()).replace("%", "%%")
        super().__init__(
            replace(launch, command=[program, "--log-file", log, *own, *rest]), False, trace
        )

    def call(self, requests: Sequence[Request | Fetch]) -> Iterator[Reply | Death]:
        for request in requests:
            (answer,) = super().call([request])
            time.sleep(_PRINTING_SECONDS)
            yield self._finding() or answer
            if not self.alive:
                return

    def ending(self) -> Death | None:
        """A finding may be printed late, so the tool is let finish."""
        death = super().ending() or self.finish()
        return self._finding() or death

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            self._said = self._printed_so_far()
            self._log.unlink()

    def _printed_so_far(self) -> str:
        if not self._log.exists():
            return self._said
        with self._log.open(encoding="utf-8", errors="replace") as log:
            return log.read(STDERR_KEPT)

    def _finding(self) -> Death | None:
        lines = [line.lstrip("=").strip() for line in self._printed_so_far().splitlines()]
        if not (found := [line for line in lines if not _NO_FINDING.fullmatch(line)]):
            return None
        self.close()
        return Death("crash", f"was stopped for what {_NAME} found: {found[0]}", None, self._said)
