"""A worker under a wrapper such as gdb, which gets the terminal and all the time it wants.

The requests wait in one file and the replies go to another, so the worker can be run again and
again from inside the wrapper. The last run is the one that is judged.
"""

import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from opgate.errors import UserError
from opgate.worker import wire
from opgate.worker.process import Launch
from opgate.worker.protocol import Death, Fetch, Reply, Request

# What these need between their own options and the program's command.
_BEFORE_THE_PROGRAM = {"gdb": "--args", "cuda-gdb": "--args", "lldb": "--"}


class WrappedWorker:
    alive = True

    def __init__(self, launch: Launch, wrapper: Sequence[str]) -> None:
        mark = _BEFORE_THE_PROGRAM.get(Path(wrapper[0]).stem)
        self._launch, self._wrapper = (
            launch,
            [*wrapper, *([mark] if mark and mark not in wrapper else [])],
        )

    def call(self, requests: Sequence[Request | Fetch]) -> Iterator[Reply | Death]:
        for request in requests:
            with tempfile.TemporaryDirectory(prefix="opgate-replay-") as folder:
                yield self._answer(request, Path(folder, "requests"), Path(folder, "replies"))

    def _answer(self, request: Request | Fetch, asked: Path, answered: Path) -> Reply | Death:
        launch = self._launch
        with asked.open("wb") as stream:
            wire.send(stream, [*launch.setup, False])
            wire.send(stream, request.message(0))
        answered.touch()
        env = {**launch.env, "OPGATE_REQUESTS": str(asked), "OPGATE_REPLIES": str(answered)}
        # Ctrl-C is for the debugger. A handler, unlike ignoring it, is not inherited.
        usual = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            done = subprocess.run(
                [*self._wrapper, *launch.command], env=env, cwd=launch.folder, check=False
            )
        except OSError as error:
            raise UserError(f"cannot run {self._wrapper[0]}: {error.strerror}") from None
        finally:
            signal.signal(signal.SIGINT, usual)
        with answered.open("rb") as stream:
            try:
                if wire.receive(stream) and (reply := wire.receive(stream)):
                    return Reply.parse(reply, 0)
            except wire.ProtocolError as error:
                return Death("protocol", f"sent a malformed reply: {error}")
        return Death(
            "crash", f"gave no answer under {self._wrapper[0]} (exit status {done.returncode})"
        )

    def renew(self) -> None:
        """Every call has a process of its own."""

    def close(self) -> None:
        """No process outlasts a call."""
