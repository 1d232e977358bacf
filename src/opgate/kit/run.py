"""Running a kit. What this imports needs only NumPy, SciPy, Jinja, packaging and filelock.

A GPU is often had for minutes. So the targets run side by side, each in a process of its own,
and the other cores make their references ahead.
"""

import math
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from filelock import FileLock

from opgate import ownership
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.errors import UserError, disk_trouble
from opgate.kit.plan import load
from opgate.report.terminal import closing
from opgate.results.grouping import group
from opgate.results.names import remove_reports, reports
from opgate.results.verdict import decide
from opgate.stages import outputs, prepare, workspace
from opgate.stages.events import on_stderr
from opgate.stages.manifest import Manifest
from opgate.stages.merge import merge
from opgate.stages.render import render
from opgate.stages.verify import RunOptions, make_references, verify

_MB_OF_A_PROCESS = 2048
_PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_OUT_OF_TIME = "the kit's time was up; run it again with --resume"


class _Task(NamedTuple):
    """What a process needs to work on one target."""

    kit: Path
    outdir: Path
    name: str
    how: RunOptions
    probed: Any  # events
    rendered: Any

    @property
    def manifest(self) -> Path:
        return self.how.folder / f"{self.name}.json"


def run_kit(
    kit: Path, outdir: Path | None, minutes: float = math.inf, resume: bool = False
) -> bool:
    """Build, verify and report, and say whether the verdict is pass."""
    deadline, (plan, missing) = time.monotonic() + 60 * minutes, load(kit, outdir)
    layout, targets = Layout(plan.outdir), list(plan.targets.values())
    if not workspace.is_in_use(layout):
        remove_reports(plan.outdir)
    if missing:
        names = ", ".join(sorted(missing))
        raise UserError(f"the kit leaves out values that may be secret. Give them in: {names}")
    pairs = [(one.name, op) for one in targets for op in plan.ops_for(one)]
    written = *reports(plan.outdir, pairs), *outputs.of_verifying(plan, pairs)
    ownership.refuse(
        ownership.strangers([*written, *outputs.of_preparing(plan, targets)]), "or give --outdir"
    )
    with workspace.locked(layout), TemporaryDirectory() as scratch:
        how = RunOptions("kit", Path(scratch), time.time(), not resume, resuming=resume)
        rendered = _PROCESSES.Event()
        tasks = [
            _Task(kit, plan.outdir, name, how, _PROCESSES.Event(), rendered) for name in plan.only
        ]
        statuses = _work(plan, tasks, deadline)
        manifests = {one.name: [_manifest(plan, one, statuses[one.name])] for one in tasks}
        run = merge(plan, manifests, how)
    print(f"\n{closing(run, plan.outdir)}")
    if None in statuses.values():
        print(f"{_OUT_OF_TIME.capitalize()}.")
    return decide(run).passed


def _work(plan: Plan, tasks: Sequence[_Task], deadline: float) -> dict[str, int | None]:
    """By target, its process's exit status, or None if it had not ended at the deadline."""
    # At other tiers, one case may take most of the machine's memory.
    small = plan.tier == "quick"
    room = max(min(os.cpu_count() or 1, plan.memory_mb // _MB_OF_A_PROCESS), 1) if small else 1
    statuses: dict[str, int | None] = dict.fromkeys(plan.only)
    for first in range(0, len(tasks), room):
        together = tasks[first : first + room]
        spare = (room - len(together)) * bool(plan.cache_mb)
        with ExitStack() as running:
            started = [_start(running, _verify, task) for task in together]
            for number in range(spare):
                _start(running, _make_references, together[number % len(together)])
            if not first:  # while the first libraries are built and started
                render(plan, plan.bound_ops)
                tasks[0].rendered.set()
            for task, process in zip(together, started, strict=True):
                left = max(deadline - time.monotonic(), 0)
                process.join(left if math.isfinite(left) else None)
                statuses[task.name] = process.exitcode
        if time.monotonic() >= deadline:
            break
    return statuses


def _start(running: ExitStack, work: Any, task: _Task) -> Any:
    process = _PROCESSES.Process(target=_until_orphaned, args=(work, task))
    process.start()
    running.callback(process.join)
    running.callback(process.kill)
    return process


def _until_orphaned(work: Any, task: _Task) -> None:
    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
    plan = load(task.kit, task.outdir)[0]
    try:
        with disk_trouble():
            work(plan, plan.targets[task.name], task)
    except UserError as error:
        replace(Manifest.read(task.manifest), lost=str(error)).write(task.manifest)
    except KeyboardInterrupt:
        sys.exit(130)


def _verify(plan: Plan, target: Target, task: _Task) -> None:
    with ExitStack() as held:
        for name in sorted(one.name for one in plan.builds_for(target)):  # targets may share one
            held.enter_context(FileLock(task.how.folder / f"{name}.lock"))
        prepare.in_a_row(plan, target, on_stderr)
    task.probed.set()
    task.rendered.wait()
    verify(plan, target, _broadly(plan, target), task.manifest, task.how, on_stderr)


def _make_references(plan: Plan, target: Target, task: _Task) -> None:
    task.probed.wait()
    task.rendered.wait()
    make_references(plan, target, _broadly(plan, target)[1:], task.how)


def _broadly(plan: Plan, target: Target) -> list[str]:
    """The families take turns, so that a run that is cut short has seen some of each."""
    families = group(plan.ops_for(target), lambda op: target.operator(op).family)
    return list(filter(None, chain.from_iterable(zip_longest(*families.values()))))


def _manifest(plan: Plan, task: _Task, status: int | None) -> Manifest:
    found = Manifest.read(task.manifest)
    if status == 0:
        return found
    why = _OUT_OF_TIME if status is None else f"its process ended with the status {status}"
    if not task.probed.is_set():  # an earlier run's receipt says nothing of this one
        Receipt("", "not_run", why).write(Layout(plan.outdir).target(task.name))
    return replace(found, lost=why)
