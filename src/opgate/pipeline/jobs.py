"""The body of each rule. A job records a failure and succeeds, so that the report can show it."""

import gc
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from opgate import files, hiding, ownership, templates
from opgate.build import environment, native
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.errors import UserError, disk_trouble
from opgate.files import shown
from opgate.pipeline import shards, watchdog
from opgate.pipeline.order import Events, Order
from opgate.render import cases
from opgate.results import store
from opgate.results.record import Record, totals
from opgate.results.run import Run
from opgate.verify import pairs, probe
from opgate.worker.budget import CrashBudget
from opgate.worker.session import Session


def main(job: Callable[..., None]) -> None:
    """Run a job from its script: the run's folder, and then the job's own arguments."""
    folder = Path(sys.argv[1])
    watchdog.follow(folder)
    try:
        with disk_trouble():
            order = Order.load(folder)
            gc.freeze()  # the plan and the catalog are many objects, and are here to stay
            job(order, *sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
    except UserError as error:
        sys.exit(hiding.scrub(f"opgate: {error}"))
    except Exception as error:
        if place := templates.blamed(error):
            sys.exit(f"opgate: {place}: {error}")
        raise


def _announced(order: Order, name: str, doing: str, work: Callable[[], Receipt]) -> None:
    job, start = name.replace(" ", "-"), time.monotonic()
    order.announce(job, name=name, started=doing)
    made = work()
    done = f"done in {time.monotonic() - start:.1f} s"
    outcomes = {"built": done, "not_run": "not made: ", "error": "failed: "}
    order.announce(job, name=name, outcome=outcomes[made.state] + hiding.scrub(made.reason))


def make_environment(order: Order, name: str) -> None:
    wanted = order.plan.environments[name]
    doing = f"preparing {wanted.title}"
    _announced(order, f"environment {name}", doing, lambda: environment.make(order.layout, wanted))


def make_build(order: Order, name: str, threads: str) -> None:
    work = partial(native.make, order.layout, order.plan.builds[name], int(threads), order.force)
    _announced(order, f"build {name}", "compiling", work)


def render(order: Order) -> None:
    cases.render(order.plan, order.ops)


def probe_target(order: Order, name: str) -> None:
    probe.probe(order.plan, order.plan.targets[name])


def verify(order: Order, name: str, shard: str) -> None:
    from opgate.report import fragments

    target, job = order.plan.targets[name], f"verify-{name}-{shard}"
    owed = order.owed(name)
    due = [op for op in shards.shard_ops(order, target, shard) if op in owed]
    order.announce(job, name=name, due=len(due))
    budget = CrashBudget(order.folder / "budgets" / name / shard, target.timeout)
    trace = probe.trace_for(order.plan, target)
    with Session(order.plan, target, budget=budget, trace=trace) as session:
        probe.check_same_machine(target, session.probed)
        for op in due:
            records = pairs.verify(session, op)
            order.announce(job, name=name, op=op, totals=totals(records))
            if pair := pairs.kept(order.plan, target, session.probed, op, records):
                fragments.prepare(order.plan, target, pair)


def _verified(order: Order) -> dict[str, list[str]]:
    found = defaultdict(list)
    for event in Events(order).new():
        if "totals" in event:
            found[event["name"]].append(event["op"])
    return found


def _merged(order: Order) -> Run:
    from opgate.collect import baseline
    from opgate.collect.run import merge

    run = merge(order.plan, _verified(order), order.owed)
    for name in order.plan.only:
        ownership.remove(store.unused_reads(order.layout.store / name))
    try:
        run.comparison = baseline.compared(order.plan, run)
    except UserError as error:  # it was whole when the run began
        run.faults.append(f"baseline: {error}")
    return run


def _close(order: Order, run: Run, folder: Path, name: str = "closing") -> None:
    from opgate.report.terminal import closing

    files.write(order.folder / f"{name}.txt", closing(run, Path(shown(folder))))


def merge(order: Order) -> None:
    from opgate.report.write import write_reports

    write_reports(run := _merged(order), order.plan.outdir)
    _close(order, run, order.plan.outdir)


def second_build(order: Order, name: str, threads: str) -> None:
    from opgate.release.second_build import rebuild

    work = partial(rebuild, order.layout, order.plan.builds[name], int(threads))
    _announced(order, f"second build {name}", "compiling", work)


def bundle(order: Order) -> None:
    from opgate.release.bundle import conclude

    passed = conclude(order.plan, run := _merged(order))
    _close(order, run, Layout(order.plan.home).release if passed else order.plan.outdir)


def bench(order: Order) -> None:
    from opgate.bench.run import bench

    def say(op: str, records: list[Record]) -> None:
        order.announce("bench", name="bench", op=op, totals=totals(records))

    order.announce("bench", name="bench", due=len(order.plan.bound_ops))
    _close(order, bench(order.plan, say), order.layout.bench, "closing_bench")


def operator_report(order: Order, target: str, op: str) -> None:
    from opgate.collect.run import merge
    from opgate.report.junit import JUnit

    alone = replace(order.plan, only=[target], ops=[op], share=None)
    run = merge(alone, _verified(order), order.owed)
    files.write(order.plan.outdir / "ops" / target / f"{op}.xml", JUnit(run).operator(target, op))


def fuzz(order: Order, name: str, shard: str) -> None:
    from opgate.fuzz.campaign import search_each

    target, job, label = order.plan.targets[name], f"fuzz-{name}-{shard}", f"{name}, fuzzing"
    ops = shards.fuzz_shards(order, target)[shard]
    order.announce(job, name=label, due=len(ops))
    with Session(order.plan, target) as session:
        for op, records in search_each(session, ops, shards.fuzz_seconds(order)):
            store.write(_fuzzed(order, name, op), order.run, records)
            order.announce(job, name=label, op=op, totals=totals(records))


def _fuzzed(order: Order, target: str, op: str) -> Path:
    return order.folder / "findings" / target / f"{op}.jsonl"


def fuzz_merge(order: Order) -> None:
    from opgate.fuzz.collect import merge
    from opgate.report.write import write_reports

    run = merge(order.plan, lambda name, op: store.read(_fuzzed(order, name, op), order.run))
    write_reports(run, order.layout.fuzz)
    _close(order, run, order.layout.fuzz, "closing_fuzz")
