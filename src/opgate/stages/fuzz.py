"""The stages of `fuzz`: searching a shard of operators, and reporting what was found."""

from collections.abc import Sequence
from pathlib import Path

from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.report.write import write_reports
from opgate.results import store
from opgate.results.record import Record, totals
from opgate.results.run import Run
from opgate.stages.events import Event, Say
from opgate.stages.manifest import Manifest
from opgate.stages.merge import Manifests, losses
from opgate.stages.verify import RunOptions
from opgate.worker.session import Session


def search(
    plan: Plan,
    target: Target,
    ops: Sequence[str],
    seconds: float | None,
    path: Path,
    how: RunOptions,
    say: Say,
) -> None:
    """`path` is the shard's manifest."""
    from opgate.fuzz.campaign import search_each

    (manifest := Manifest(how.run)).write(path)
    if Receipt.read(Layout(plan.outdir).target(target.name)).state != "built":
        return
    say(Event(label := f"{target.name}, fuzzing", due=len(ops)))
    with Session(plan, target) as session:
        for op, records in search_each(session, ops, seconds):
            store.write(_findings(how, target.name, op), how.run, records)
            manifest.verified.append(op)
            manifest.write(path)
            say(Event(label, op=op, totals=totals(records)))


def merge(plan: Plan, manifests: Manifests, how: RunOptions) -> Run:
    from opgate.fuzz.collect import collect

    def read(target: str, op: str) -> list[Record] | None:
        return store.read(_findings(how, target, op), how.run)

    write_reports(run := collect(plan, read, losses(manifests)), Layout(plan.outdir).fuzz)
    return run


def _findings(how: RunOptions, target: str, op: str) -> Path:
    return how.folder / "findings" / target / f"{op}.jsonl"
