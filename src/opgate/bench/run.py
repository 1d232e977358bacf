"""A whole `bench`, from probed targets to its files."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from opgate import files
from opgate.bench import slowdowns
from opgate.bench.measure import measure
from opgate.build.receipt import Receipt
from opgate.collect.run import gather
from opgate.config.layout import Layout
from opgate.config.plan import Plan
from opgate.report.timings import markdown
from opgate.report.write import write_reports
from opgate.results import stored, timing
from opgate.results.grouping import group
from opgate.results.record import Record
from opgate.results.records import Pair
from opgate.results.run import Run
from opgate.results.timing import Bench
from opgate.text import plural, some
from opgate.worker.session import Session

NAME = "bench.json"


def bench(plan: Plan, say: Callable[[str, list[Record]], None]) -> Run:
    layout = Layout(plan.outdir)
    ready = [name for name in plan.only if Receipt.read(layout.target(name)).state == "built"]
    with ExitStack() as stack:
        sessions = [stack.enter_context(Session(plan, plan.targets[one], True)) for one in ready]
        timed = list(measure(plan, sessions, say))
    records = group((one.record for one in timed), lambda record: (record.target, record.op))
    done = {name: plan.ops_for(plan.targets[name]) for name in ready}
    run = gather(plan, done, lambda target, probed, op: Pair(records.get((target.name, op), [])))
    hardware = {one.target.name: _hardware(one) for one in sessions}
    run.tier = "bench"
    run.bench = Bench(
        plan.bench.warmup, plan.bench.runs, hardware, [one.measurement() for one in timed]
    )
    slowdowns.between_targets(run.bench)
    if plan.baseline and (earlier := read(plan.baseline)):
        slowdowns.with_baseline(earlier, run.bench)
    elif plan.baseline:
        run.bench.notes.append("The baseline has no timings to compare with")
    if slower := [one for one in run.bench.slowdowns if one.against == slowdowns.BASELINE]:
        calls = some(list(dict.fromkeys(one.call for one in slower)))
        run.faults.append(f"{plural(len(slower), 'case')} slower than the baseline ({calls})")
    content = stored.sealed(asdict(run.bench), timing.FORMAT)
    files.write(layout.bench / NAME, json.dumps(content, indent=1) + "\n")
    files.write(layout.bench / "bench.md", markdown(run.bench))
    write_reports(run, layout.bench)
    return run


def _hardware(session: Session) -> str:
    """An emulator counts as hardware."""
    target, facts = session.target, session.probed.facts
    launcher = target.build.toolchain.launcher if target.build else []
    parts = [f"{facts['processor']}, {os.cpu_count()} cores", facts.get("gpu"), *launcher[:1]]
    return ", ".join(filter(None, parts))


def find(path: Path) -> Path | None:
    """`bench.json`, given that file, its folder, or the output folder."""
    places = [path] * (path.suffix == ".json" and path.name not in ("summary.json", stored.RUN)) + [
        path / NAME,
        path / "bench" / NAME,
    ]
    return next((place for place in places if place.is_file()), None)


def read(path: Path) -> Bench | None:
    """None for a whole run that has no timings, since one `baseline` serves every goal."""
    if not (found := find(path)):
        stored.read(path, with_records=False)
        return None
    return stored.as_instance(Bench, stored.read_sealed(found, timing.FORMAT), found)
