"""Timing a call, for `bench`."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import re
import time
from pathlib import Path
from typing import Any

import numpy as np
from opgate_calling import Backward, as_list, gradients_of


def time_calls(
    adapter: Any, function: Any, inputs: list[Any], attrs: Any, mode: str, case: Any, timing: Any
) -> list[Any]:
    """Each run's seconds, and the peak of memory in bytes or -1. `timing` also has the GPU."""
    (shapes, backward), (warmup, runs, gpu) = case, timing
    arrays = [x for x in inputs if isinstance(x, np.ndarray)]
    adapter.begin([x.shape for x in arrays] + shapes)
    given = adapter.tensors(inputs)
    if backward:
        arrays += [x for x in (*backward[1], *backward[2]) if x is not None]
        backward = Backward(backward[0], *map(adapter.tensors, backward[1:]))
    start = 0.0

    def forward() -> list[Any]:
        nonlocal start
        results = as_list(adapter.call(function, given, attrs, mode))
        if backward:
            adapter.wait(results)
            start = time.perf_counter()
        return results

    adapter.wait([x for x, one in zip(given, inputs) if isinstance(one, np.ndarray)])
    growth = _host_growth() if gpu is None else adapter.device_growth()
    seconds = []
    gc.disable()
    try:
        for _ in range(warmup + runs):
            start = time.perf_counter()
            call = adapter, function, given, attrs, mode
            adapter.wait(gradients_of(*call, forward, backward) if backward else forward())
            seconds.append(time.perf_counter() - start)
            gc.collect(0)
    finally:
        gc.enable()
    peak = sum(x.nbytes for x in arrays) + max(growth(), 0) if growth else -1
    return [np.array(seconds[warmup:]), np.array([peak], "int64")]


def _host_growth() -> Any:
    """A function that gives how far resident memory has risen from now, at the most."""
    # Memory that was freed but is still resident would hide an allocation.
    with contextlib.suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    before = _peak()
    return lambda: _peak() - before


def _peak() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10
