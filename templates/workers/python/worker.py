"""The worker's loop: read a request, call the library, and reply. It judges nothing.

This runs in the library's own environment, so it needs only Python 3.8 and any NumPy.
"""

from __future__ import annotations

import faulthandler
import gc
import itertools
import math
import os
import re
import signal
import sys
import sysconfig
import time
import traceback
import zlib
from importlib.machinery import SourceFileLoader
from linecache import getline
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np
import opgate_host
import opgate_large
import opgate_wire as wire
from opgate_calling import (
    Absent,
    Adapter,
    Fatal,
    Unavailable,
    Unrepeatable,
    Unsupported,
    chained,
    run,
    run_in_form,
)
from opgate_timing import time_calls

BINDINGS = Path(__file__).with_name("opgate_bindings.py")
IMPORT_DIRS = sys.argv[1:]
_GPU, _GRAPH = "_opgate_gpu", "_opgate_graph"


def take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keep the protocol for ourselves; whatever the library prints goes to stderr."""
    if requests := os.environ.get("OPGATE_REQUESTS"):  # the terminal is then a debugger's
        return Path(requests).open("rb"), Path(os.environ["OPGATE_REPLIES"]).open("wb")
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams


def distrust_file_times() -> None:
    """Python takes bytecode for current if its source has the same size and second as before.

    For code that is being edited, that is too little, so a checksum takes the place of the time.
    """
    usual, standard = SourceFileLoader.path_stats, sysconfig.get_path("stdlib")

    def path_stats(loader: Any, path: str) -> Any:
        if path.startswith(standard) or "site-packages" in path or "dist-packages" in path:
            return usual(loader, path)
        source = loader.get_data(path)
        return {"mtime": zlib.crc32(source), "size": len(source)}

    SourceFileLoader.path_stats = path_stats


def loaded_files() -> list[str]:
    """What the answers depend on: mapped files, packages, and code that is in no package."""
    found = set(opgate_host.native_files())
    standard, here = Path(sysconfig.get_path("stdlib")), Path(__file__).parent
    for module in list(sys.modules.values()):
        path = Path(getattr(module, "__dict__", {}).get("__file__") or __file__)
        if "site-packages" in path.parts or "dist-packages" in path.parts:
            found.add(str(path))
        elif path.parent != here and standard not in path.parents:
            package = path.name == "__init__.py"
            found.update(map(str, path.parent.rglob("*.py") if package else [path]))
    for folder in sys.path:
        found.update(map(str, Path(folder).glob("*.dist-info/METADATA")))
    return sorted(found)


def outcome(error: Exception) -> tuple[str, str]:
    for kind in (Absent, Unsupported, Unavailable, Fatal, Unrepeatable):
        if isinstance(error, kind):
            return kind.__name__.lower(), str(error)
    return "raises", f"{type(error).__name__}: {error}{own_mistake(error)}"


def own_mistake(error: Exception) -> str:
    """The user's line that raised: the last in a module of theirs, or else one of the bindings."""
    places = [(one.f_code.co_filename, n) for one, n in traceback.walk_tb(error.__traceback__)]
    places += [(str(error.filename), error.lineno)] if isinstance(error, SyntaxError) else []
    for (file, line), folder in itertools.product(reversed(places), IMPORT_DIRS):
        path = Path(file)
        installed = path.parent == BINDINGS.parent or "site-packages" in path.parts
        if line and Path(folder) in path.parents and not installed:
            return f" (at {path.relative_to(folder)}:{line}: {getline(file, line).strip()})"
    file, line = places[-1]
    if file != BINDINGS.name or not line:
        return ""
    lines = BINDINGS.read_text("utf-8").split("\n")[: line - 1]
    for past, text in enumerate(reversed(lines)):
        if mark := re.fullmatch(r' *#line (\d+) "(.*)"', text):
            return f" (at {mark[2]}:{int(mark[1]) + past})" if mark[2] else ""
    return ""


def set_up(request: list[Any], out: BinaryIO) -> dict[str, Any] | None:
    gpu, options, files, _ = request
    facts = {"python": sys.version.split()[0]}
    # A real module, since a compiler that traces a binding looks its names up by the module's.
    names = vars(sys.modules.setdefault(BINDINGS.stem, ModuleType(BINDINGS.stem)))
    names.update(
        {
            **{kind.__name__: kind for kind in (Adapter, Absent, Unsupported, Unavailable, Fatal)},
            **{"gpu": gpu, "options": dict(options), "files": dict(files), "facts": facts},
            **{"math": math, _GPU: gpu},
        }
    )
    status, message = "ok", ""
    try:
        exec(compile(BINDINGS.read_bytes(), BINDINGS.name, "exec"), names)
    except Exception as error:
        traceback.print_exc()
        status, message = outcome(error)
    # A library's own handler may turn a crash into a plain exit, as MXNet's does with 255.
    for name in ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    faulthandler.enable(all_threads=False)
    pairs = [[name, str(value)] for name, value in facts.items()]
    wire.send(out, [status, message, pairs, loaded_files()])
    return names if status == "ok" else None


def bound(names: dict[str, Any], name: Any, values: list[Any]) -> tuple[Any, Any, Any]:
    """The function, its adapter and its attributes. In place of a name, a program has its steps."""
    if isinstance(name, str):
        function, adapter, attributes = names["FUNCTIONS"][name]
        if function in names.get("GRAPHS", ()):
            values = [defined(names, *values)]
        return function, adapter, dict(zip(attributes, map(frozen, values)))
    steps = [(*bound(names, one, own), counts) for one, own, *counts in name]
    adapter = steps[-1][1]
    return chained(adapter, [(one, attrs, *counts) for one, _, attrs, counts in steps]), adapter, {}


def defined(names: dict[str, Any], code: str) -> Any:
    """A graph's function. It stays the same object, so that it is compiled only once."""
    if names.get(_GRAPH) != code:
        exec(code, names, made := {})
        names.update({_GRAPH: code, f"{_GRAPH}_function": made["graph"]})
    return names[f"{_GRAPH}_function"]


def serve(names: dict[str, Any], request: list[Any]) -> list[Any]:
    start = time.perf_counter()
    try:
        if request[1] is None:
            found = [], [], [opgate_large.fetch(*request[2:])]
        else:
            found = answer(names, *request[1:])
    except Exception as error:
        return [request[0], *outcome(error), 0.0, [], [], []]
    return [request[0], "ok", "", time.perf_counter() - start, *found]


def answer(names: dict[str, Any], *request: Any) -> tuple[list[int], list[int], list[wire.Tensor]]:
    """The inputs that the call modified, the tensors that it overran, and its outputs."""
    name, mode, _, values, inputs, wanted, backward, views, timing, fillings, _, form = request
    function, adapter, attrs = bound(names, name, values)
    inputs = arrays(inputs)
    case = [output[0].shape for output in wanted], backward and list(map(arrays, backward))
    call = adapter, function, inputs, attrs, mode
    if fillings:
        modified, outputs = opgate_large.run(*call, case, fillings)
        return modified, [], outputs
    if timing:
        return [], [], list(map(wire.Tensor.of, time_calls(*call, case, [*timing, names[_GPU]])))
    if form:
        form = dict(zip(form[0], map(blank, wanted))), *form[1:3], arrays(form[3]), form[4]
        tensors, results = run_in_form(*call, (*case, *views), form)
    else:
        tensors, results = run(*call, (*case, *views))
    modified = [
        place
        for place, x in enumerate(inputs)
        if isinstance(x, np.ndarray) and adapter.array(tensors[place]).tobytes() != x.tobytes()
    ]
    overrun = [len(inputs) + place for place in adapter.overrun()]
    return modified, overrun, list(map(wire.Tensor.of, results))


def blank(output: list[Any]) -> Any:
    """An output that is full of poison, or the place of the input that it overwrites."""
    poison, count, place = output
    if place is not None:
        return place
    filled = bytearray(poison.data) * (count // len(poison.data))
    return wire.Tensor(poison.dtype, poison.shape, memoryview(filled)).array()


def arrays(values: list[Any]) -> list[Any]:
    return [x.array() if isinstance(x, wire.Tensor) else x for x in values]


def frozen(value: Any) -> Any:
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def supervise(requests: BinaryIO, out: BinaryIO) -> BinaryIO:
    """Fork, and fork again whenever the child dies. Returns only in a child."""
    while child := os.fork():
        status = os.waitpid(child, 0)[1]
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        mark, seen = os.urandom(16).hex().encode(), b""
        os.write(2, mark)
        wire.send(out, ["died", code, mark.decode()])
        # The child died somewhere in the stream of requests; the judge marks where it ends.
        while not seen.endswith(mark):
            if not (chunk := os.read(requests.fileno(), 1 << 16)):
                os._exit(0)
            seen = seen[-len(mark) :] + chunk
        wire.send(out, ["ready"])
    return requests


def main() -> None:
    requests, out = take_streams()
    opgate_host.crash_quietly()
    distrust_file_times()
    sys.path[:0] = IMPORT_DIRS
    setup = wire.receive(requests)
    names, status = set_up(setup, out), 0
    gc.freeze()  # the library's modules: walking them takes time, and makes a fork copy their pages
    if names is not None and setup[-1]:
        requests = supervise(requests, out)
    while names is not None and (request := wire.receive(requests)):
        reply = serve(names, request)
        sys.stdout.flush()
        wire.send(out, reply)
        if reply[1] == "fatal":
            break
    try:
        if names is not None:
            names["_tear_down"]()
    except Exception:
        traceback.print_exc()
        status = 1
    # A library's exit handlers can take seconds, or hang.
    sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
