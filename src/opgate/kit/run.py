"""Running a kit. What this imports needs only NumPy, SciPy, Jinja, packaging and filelock."""

import multiprocessing
import os
import pickle
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from opgate import machine, ownership
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.errors import UserError
from opgate.report.terminal import closing
from opgate.results.names import remove_reports, reports
from opgate.results.verdict import decide
from opgate.stages import outputs, prepare, workspace
from opgate.stages.events import on_stderr
from opgate.stages.merge import merge
from opgate.stages.render import render
from opgate.stages.verify import RunOptions, make_references, verify
from opgate.tracking import inherited

_MB_OF_A_HELPER = 2048


class _Locating(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], kit: Path) -> None:
        super().__init__(stream)
        self.kit, self.secrets, self.missing = kit, dict[str, str](), set[str]()

    def persistent_load(self, place: Any) -> Path | str:
        if isinstance(place, list):
            parts = list(map(os.fsdecode, place))
            self.missing.update(name for name in parts[1::2] if name not in os.environ)
            self.secrets |= {os.environ.get(name, ""): name for name in parts[1::2]}
            parts[1::2] = [os.environ.get(name, "") for name in parts[1::2]]
            return "".join(parts)
        text, in_kit, is_path = place
        path = self.kit / text if in_kit else Path(text)
        return path if is_path else str(path)


@contextmanager
def _references_ahead(
    plan: Plan, target: Target, ops: Sequence[str], how: RunOptions
) -> Iterator[None]:
    """The other cores make them, in the order in which they are wanted."""
    spare = min((os.cpu_count() or 1) - 1, len(ops), plan.memory_mb // _MB_OF_A_HELPER)
    # At other tiers, one case may take most of the machine's memory.
    if not (plan.cache_mb and plan.tier == "quick" and sys.platform == "linux"):
        yield
        return
    fork, work = multiprocessing.get_context("fork"), (plan, target, ops[1:], how)
    helpers = [fork.Process(target=make_references, args=work) for _ in range(spare)]
    for helper in helpers:
        helper.start()
    try:
        yield
    finally:
        for helper in helpers:
            helper.kill()
            helper.join()


def run_kit(kit: Path, outdir: Path | None) -> bool:
    """Build, verify and report, and say whether the verdict is pass."""
    with (kit / "plan.pickle").open("rb") as stream:
        plan: Plan = (reading := _Locating(stream, kit)).load()
    outdir = outdir.resolve() if outdir else plan.outdir
    plan = replace(plan, outdir=outdir, home=outdir, memory_mb=machine.memory_mb())
    plan = replace(plan, secrets=reading.secrets, variables=inherited.snapshot())
    plan.activate()
    plan.use_memo(writable=False)  # the folder may yet turn out to be the user's
    (target,) = plan.targets.values()
    if not workspace.is_in_use(Layout(outdir)):
        remove_reports(outdir)
    if reading.missing:
        names = ", ".join(sorted(reading.missing))
        raise UserError(f"the kit leaves out values that may be secret. Give them in: {names}")
    verified = outputs.of_verifying(plan, [(target.name, op) for op in plan.ops_for(target)])
    ownership.refuse(ownership.strangers([*reports(outdir), *verified]), "or give --outdir")
    prepare.all_that_is_due(plan, target, on_stderr)
    with workspace.locked(Layout(outdir)), TemporaryDirectory() as scratch:
        how = RunOptions("kit", Path(scratch), time.time(), rerun_failed=True, junit=False)
        render(plan, ops := plan.ops_for(target))
        with _references_ahead(plan, target, ops, how):
            manifest = verify(plan, target, ops, how.folder / "manifest.json", how, on_stderr)
        run = merge(plan, {target.name: [manifest]}, how)
    print(f"\n{closing(run, plan.outdir)}")
    return decide(run).passed
