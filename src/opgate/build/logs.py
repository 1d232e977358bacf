"""A build's log, and the error in it that a person should read first."""

import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from opgate import hiding
from opgate.library.model import Library

_ERROR = re.compile(
    r"(?i)\berror( [A-Z]*\d+)?\s*:|^CMake Error|undefined (reference|symbol)|ld: cannot "
    r"|^\s*\u00d7 "  # uv's mark
)
_NEXT_STEP = re.compile(r"^(\[\d+/\d+\] |ninja: |\$ |FAILED: |-- )")
_LINES = 12
_LINGERING = 5  # seconds to wait for the last lines: a server that was started may hold the stream


@contextmanager
def scrubbed(path: Path) -> Iterator[IO[bytes]]:
    """A stream for programs to write to. Its lines reach the file as they come, less secrets."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file, troubles = path.open("wb", buffering=0), list[OSError]()
    reading, writing = os.pipe()

    def copy() -> None:
        with file, os.fdopen(reading, "rb") as lines:
            for line in lines:
                try:
                    file.write(os.fsencode(hiding.scrub(os.fsdecode(line))))
                except OSError as error:
                    troubles.append(OSError(error.errno, error.strerror, str(path)))

    (copying := threading.Thread(target=copy, daemon=True)).start()
    with os.fdopen(writing, "wb") as stream:
        yield stream
    copying.join(_LINGERING)
    if troubles:
        raise troubles[0]


def first_error(log: Path, roots: Iterable[Path] = ()) -> str:
    """The error and the lines that explain it, with paths below `roots` made relative."""
    lines = log.read_text("utf-8", errors="replace").splitlines()
    errors = (
        n for n, line in enumerate(lines) if _ERROR.search(line) and not line.startswith("$ ")
    )
    start = next(errors, max(len(lines) - _LINES, 0))
    shown = lines[start : start + 1]
    for line in lines[start + 1 : start + _LINES]:
        if _NEXT_STEP.match(line):
            break
        shown.append(line)
    if len(shown) > 1 and shown[0].endswith(":"):
        shown[:2] = [f"{shown[0]} {shown[1].strip()}"]
    text = "\n".join(line[:400] for line in shown).strip()
    for root in roots:
        text = text.replace(f"{root.as_posix()}/", "")
    return text or "it failed and printed nothing"


def in_users_terms(error: str, library: Library) -> str:
    """Point at the binding. A column would be the generated code's, and a linker has no line."""
    error = re.sub(r"(?m)^(\S+\.ya?ml:\d+):\d+:", r"\1:", error)
    if not (missing := re.search(r"undefined (?:reference to [`']|symbol: )([\w:]+)(\(?)", error)):
        return error
    used = re.compile(rf"\b{re.escape(missing[1].rpartition(':')[2])}\b")
    for binding in (one for own in library.bindings.values() for one in own):
        for line in (line for line, body in binding.code if used.search(body)):
            # Only a name with C++ linkage is shown with its parameters.
            hint = "if it is a C function, set `language: c`; or " * bool(missing[2])
            place = f"{binding.file}:{line}"
            return f"{place}: {missing[1]} is not defined; {hint}add its library to `link`\n{error}"
    return error
