"""The output folder as a whole: who may change it, and which configuration it was made with."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from opgate import files, ownership
from opgate.catalog import digests
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Sources, Target
from opgate.errors import UserError
from opgate.library import caching


def lock(layout: Layout) -> BaseFileLock:
    """The operating system's lock ends with its holder; Snakemake's outlives a `kill -9`."""
    ownership.refuse(ownership.strangers_in_cache(layout.work))
    try:
        mark_cache(layout)
        held = FileLock(layout.work / "lock")
        held.acquire(blocking=False)
    except Timeout:
        raise UserError(f"another run is using {layout.outdir}; wait, or set `outdir`") from None
    except OSError as error:
        raise UserError(f"cannot write to {layout.outdir}: {error.strerror}") from None
    return held


@contextmanager
def locked(layout: Layout) -> Iterator[None]:
    held = lock(layout)
    try:
        yield
    finally:
        held.release()


def mark_cache(layout: Layout) -> None:
    files.write_if_changed(layout.work / "CACHEDIR.TAG", ownership.CACHE_TAG)


def is_in_use(layout: Layout) -> bool:
    if not (layout.work / "lock").is_file() or any(ownership.strangers_in_cache(layout.work)):
        return False
    try:
        with FileLock(layout.work / "lock", blocking=False):
            return False
    except Timeout:
        return True


def sweep(layout: Layout) -> None:
    """Remove what a run that was killed has left half done. Only the lock's holder may."""
    if not layout.run.exists():
        return
    shutil.rmtree(layout.run, ignore_errors=True)
    for folder in (
        ".",
        "cases",
        "ops/*",
        "store/*",
        "work/derived/*",
        "work/shards/*",
        "work/code",
        "work/libraries",
        "work/references",
        "work/chosen",
        "work/memo",
    ):
        for draft in layout.outdir.glob(f"{folder}/.*{files.DRAFT}"):
            draft.unlink(missing_ok=True)


def remember(plan: Plan) -> None:
    last = {"folder": os.path.relpath(Path.cwd(), plan.outdir), **asdict(plan.sources)}
    files.write(Layout(plan.outdir).last_sources, json.dumps(last), private=True)
    for library in {one.library.folder: one.library for one in plan.targets.values()}.values():
        caching.write(Layout(plan.outdir).libraries, library)


def save_digests(plan: Plan, ops: Iterable[tuple[Target, str]]) -> None:
    """So that no job has to parse the operators' code again."""
    digests.save((target.operator(op) for target, op in ops), Layout(plan.outdir).code_digests)


def remembered(layout: Layout) -> tuple[Path, Sources]:
    """The last run's working directory, and its configuration without the selection."""
    try:
        last = json.loads(layout.last_sources.read_bytes())
        return (layout.outdir / last.pop("folder")).resolve(), Sources(**last).unselected()
    except (OSError, ValueError, TypeError, KeyError):
        return Path.cwd(), Sources()
