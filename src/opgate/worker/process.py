"""One worker process, watched for crashes, hangs, floods of output and its memory."""

import contextlib
import io
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from opgate import hiding, windows
from opgate.processes import Group
from opgate.results.record import NoAnswer
from opgate.tracking.trace import Trace
from opgate.worker import usage, wire
from opgate.worker.protocol import Death, Fetch, Greeting, Reply, Request

MAX_OUTPUT = 64 << 20  # bytes that one case may print
STDERR_KEPT = 4000
_START_SECONDS = 180  # a cold import on a busy machine; a target's own timeout may be longer
_EXIT_SECONDS = 5
_KILLS, _GRACE_SECONDS = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"), 0.2
_SLOWEST_PIPE = 4 << 20  # bytes a second: moving a case's tensors does not count as its time
_LOOK_EVERY = 0.25  # seconds
_FEW_REPLIES, _SMALL_READ, _GATHERING_SECONDS = 8, 1 << 14, 0.002
_TENSOR_COPIES = 16  # the room for a case's tensors, in multiples of their size


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    env: Mapping[str, str]
    folder: Path
    setup: Sequence[Any]  # the first message
    timeout: float
    memory: int  # bytes that the worker may grow by, besides room for its tensors


class StartError(Exception):
    def __init__(self, message: str, unavailable: bool = False) -> None:
        super().__init__(hiding.scrub(message))
        self.unavailable = unavailable


class _Flood(Exception):
    pass


class _MemoryExceeded(Exception):
    pass


class _Untraced(Exception):
    """The worker may live on, but nothing would say what it reads."""


class _Gathering(io.RawIOBase):
    """Lets small replies gather while many are due. To wake for each costs more than to read it."""

    def __init__(self, stream: Any, many_are_due: Callable[[], bool]) -> None:
        self._stream, self._many_are_due, self._last = stream, many_are_due, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._last < _SMALL_READ and self._many_are_due():
            time.sleep(_GATHERING_SECONDS)
        self._last = int(self._stream.raw.readinto(buffer))
        return self._last

    def close(self) -> None:
        self._stream.close()
        super().close()


class Worker:
    def __init__(self, launch: Launch, forking: bool = False, trace: Trace | None = None) -> None:
        self._timeout, self._sent, self.alive = launch.timeout, 0, True
        self._forking, self._used = forking, False
        self._memory, self._largest = launch.memory, 0
        self._at_start: usage.Usage | None = None  # once the library is loaded
        self._looked, self._oom_kills = time.monotonic(), usage.oom_kills()
        self._events: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._stderr, self._printed, self._reply_limit = b"", 0, MAX_OUTPUT
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            self._group = Group(
                launch.command, trace, env=launch.env, cwd=launch.folder, bufsize=1 << 16, **pipes
            )
        except OSError as error:
            raise StartError(f"cannot run {launch.command[0]}: {error.strerror}") from None
        process = self._group.process
        assert process.stdin
        self._stdin = process.stdin
        _widen(process.stdin, process.stdout)
        self._answered = 0
        replies = _Gathering(process.stdout, lambda: self._sent - self._answered > _FEW_REPLIES)
        self._listeners = [
            _thread(self._drain, process.stderr),
            _thread(self._listen, io.BufferedReader(replies, 1 << 16)),
        ]
        try:
            self.greeting = self._greet(launch, forking)
        except BaseException:
            self.close()
            raise
        usage.offer_first(self._group.id)
        self._at_start = self._usage()

    def _greet(self, launch: Launch, forking: bool) -> Greeting:
        self._send([[*launch.setup, forking]])
        greeting = self._next(max(launch.timeout, _START_SECONDS), Greeting.parse)
        if isinstance(greeting, Death):
            text = f"the worker {greeting.message} as it started\n{greeting.stderr}"
            raise StartError(text.strip())
        assert isinstance(greeting, Greeting)
        if greeting.status != "ok":
            raise StartError(greeting.message, greeting.status == "unavailable")
        return greeting

    def call(self, requests: Sequence[Request | Fetch]) -> Iterator[Reply | Death]:
        """Send all requests at once. The replies end early if the worker does."""
        first, self._sent = self._sent, self._sent + len(requests)
        self._used, self._answered = True, first
        self._reply_limit = 8 * max(one.reply_bytes for one in requests) + MAX_OUTPUT
        self._largest = max(self._largest, *(one.bytes for one in requests))
        self._sender = _thread(
            self._send, [one.message(first + n) for n, one in enumerate(requests)]
        )
        for number, request in enumerate(requests, first):
            carrying = request.bytes // _SLOWEST_PIPE
            parse = partial(Reply.parse, number=number, held=request.holds_outputs)
            seconds = self._timeout * request.calls + carrying
            answer = self._next(seconds, parse, last=request is requests[-1])
            if isinstance(answer, Reply) and answer.status == "fatal":
                self.close()
            yield answer
            if isinstance(answer, Death) or not self.alive:
                return

    def renew(self) -> None:
        """Drop whatever earlier cases have done to the process: by a new fork, or by ending it."""
        if self._used and self._forking:
            self._sender = _thread(self._send, [[]])
            self._next(self._timeout, lambda value: self.close())
        elif self._used:
            self.close()

    def ending(self) -> Death | None:
        """How it has ended by itself since its last answer, if it has."""
        if self._events.empty():
            return None
        found = self._next(_EXIT_SECONDS, lambda value: None)
        return found or self._death("protocol", "sent a reply that nothing had asked for")

    def finish(self) -> Death | None:
        """Let the worker tear the library down and exit. Returns what went wrong, if anything."""
        with contextlib.suppress(OSError):
            self._stdin.close()
        status = self._group.wait(self._timeout)
        if status is None:
            return self._death("timeout", f"did not exit in {self._timeout:g} s")
        ending = self._death("crash", *_cause(status))
        return ending if status else None

    def close(self) -> None:
        self.alive = False
        self._group.kill()
        for listener in self._listeners:
            # A server that the worker started may hold its pipes open.
            listener.join(1)
        with contextlib.suppress(OSError):
            self._stdin.close()

    def _next(self, seconds: float, parse: Any, last: bool = False) -> Any:
        try:
            event = self._event(seconds)
            if isinstance(event, Exception):
                raise event
            match event:
                case None:
                    return self._ended()
                case ["died", int(status), str(mark)]:
                    return self._fork_ended(status, mark.encode())
            if last:
                self._check_memory()  # or a leak would pass in a batch of quick cases
            return parse(event)
        except queue.Empty:
            return self._death("timeout", f"gave no answer in {seconds:g} s")
        except _Untraced:
            return self._ended()
        except _Flood:
            return self._death("flood", f"printed more than {MAX_OUTPUT >> 20} MiB")
        except _MemoryExceeded:
            text = f"took over {self._memory >> 20:,} MiB more than its tensors need"
            return self._death("memory", f"{text}; see the target's `memory_mb`")
        except wire.ProtocolError as error:
            return self._death("protocol", f"sent a malformed reply: {error}")

    def _event(self, seconds: float) -> Any:
        """Wait for the worker, by a clock that stands still while other work has the cores."""
        if time.monotonic() - self._looked > 4 * _LOOK_EVERY:
            self._check_memory()  # quick cases can leak too
        earlier = None
        while seconds > 0:
            wait = min(max(seconds, _LOOK_EVERY / 5), _LOOK_EVERY)
            try:
                return self._events.get(timeout=wait)
            except queue.Empty:
                # Even as it starts: a system call that the tracer had taken up never returns.
                if self._group.tracer_was_killed():
                    raise _Untraced from None
                now = self._usage()
                seconds -= now.charge(earlier or now, wait)
                earlier = now
        raise queue.Empty

    def _usage(self) -> usage.Usage:
        self._check_memory()
        return usage.of_group(self._group.id)

    def _check_memory(self) -> None:
        if self._at_start and self._group.tracer_was_killed():
            raise _Untraced
        peak, self._looked = usage.peak_of_group(self._group.id), time.monotonic()
        allowed = self._memory + _TENSOR_COPIES * self._largest
        if (start := self._at_start) and peak > max(start.resident + allowed, start.peak):
            raise _MemoryExceeded

    def _ended(self) -> Death:
        status = self._group.wait(_EXIT_SECONDS)
        if status is None:
            return self._death("protocol", "closed its output without exiting")
        killer = (
            "a signal to its job" if self._group.lost_only_its_tracer() else self._killer(status)
        )
        return replace(self._death("crash", *_cause(status)), killer=killer)

    def _killer(self, status: int) -> str:
        """A library can kill itself, so a signal alone shows nothing."""
        name, before = _cause(status)[1], self._oom_kills
        if name in _KILLS:
            time.sleep(_GRACE_SECONDS)  # if the whole job is being ended, this process goes too
        self._oom_kills = usage.oom_kills()
        return "the system, for want of memory," * (name == "SIGKILL" and self._oom_kills > before)

    def _fork_ended(self, status: int, mark: bytes) -> Death:
        """The parent lives on. It drops our requests up to the mark, and then forks again."""
        self._sender.join()
        self._used = False
        with contextlib.suppress(OSError):
            self._stdin.write(mark)
            self._stdin.flush()
        if self._next(_START_SECONDS, lambda value: value) != ["ready"]:
            self.close()
        # It has also written the mark to stderr, after all that the dead fork wrote there.
        deadline = time.monotonic() + _EXIT_SECONDS
        while mark not in self._stderr and time.monotonic() < deadline:
            time.sleep(0.002)
        output, self._stderr = self._stderr.partition(mark)[0], b""
        stderr = _ends(output).decode(errors="replace")
        return Death("crash", *_cause(status), stderr, self._killer(status))

    def _death(self, kind: NoAnswer, message: str, signal_name: str | None = None) -> Death:
        self.close()
        return Death(kind, message, signal_name, _ends(self._stderr).decode(errors="replace"))

    def _send(self, messages: list[Any]) -> None:
        # If the worker has died, the listener says so.
        with contextlib.suppress(OSError, ValueError):
            for message in messages:
                self._stdin.writelines(wire.encode(message))
            self._stdin.flush()

    def _listen(self, stdout: IO[bytes]) -> None:
        with stdout:
            try:
                value = (
                    wire.receive(stdout, self._limit, magic)
                    if (magic := self._skip(stdout))
                    else None
                )
                while value is not None:
                    self._printed = 0
                    self._events.put(value)
                    self._answered += 1
                    value = wire.receive(stdout, self._limit)
                self._events.put(None)
            except (wire.ProtocolError, _Flood) as error:
                self._events.put(error)

    def _limit(self) -> int:
        return self._reply_limit

    def _skip(self, stdout: IO[bytes]) -> bytes:
        """Pass over what a launcher or a library's constructors print before the worker runs."""
        window = b""
        for _ in range(1 << 20):
            if not (byte := stdout.read(1)):
                return b""
            if (window := window[-3:] + byte) == wire.MAGIC:
                return window
        raise _Flood

    def _drain(self, stderr: Any) -> None:
        with stderr:
            while chunk := stderr.read1(1 << 16):
                self._stderr = (self._stderr + chunk)[-4 * STDERR_KEPT :]
                self._printed += len(chunk)
                if self._printed > MAX_OUTPUT:
                    self._events.put(_Flood())
                    return


def _widen(*pipes: Any) -> None:
    """A model-sized tensor crosses a wider pipe with far fewer context switches."""
    if sys.platform == "linux":
        import fcntl

        # Refused once a user's pipes together pass the kernel's allowance.
        with contextlib.suppress(OSError):
            for pipe in pipes:
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _cause(status: int) -> tuple[str, str | None]:
    if crash := windows.CRASHES.get(status):
        return f"died of {crash[0]} (0x{status:X})", crash[1]
    # A shell, or our own handler on Windows, reports a signal as 128 plus its number.
    number = -status if status < 0 else status - 128
    name = {6: "SIGABRT", **{int(one): one.name for one in signal.Signals}}.get(number)
    return f"died of {name}" if name else f"exited with status {status}", name


def _ends(output: bytes) -> bytes:
    """The end of the output. A sanitizer names the fault first, so that line is kept too."""
    head, tail = output[:-STDERR_KEPT], output[-STDERR_KEPT:]
    named = [line for line in head.splitlines() if b"ERROR: " in line or b"runtime error" in line]
    return b"\n...\n".join([*(line[:300] for line in named[-1:]), tail]).strip()


def _thread(target: Any, argument: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=(argument,), daemon=True)
    thread.start()
    return thread
