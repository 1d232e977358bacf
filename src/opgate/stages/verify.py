"""The stage that verifies some of a target's operators, and stores their results."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.oracle.cache import ReferenceCache
from opgate.results import store
from opgate.results.record import Record, totals
from opgate.stages.events import Event, Say
from opgate.stages.manifest import Manifest
from opgate.verify import dependencies, fingerprints, planned, probe
from opgate.verify.fingerprints import Fingerprints
from opgate.verify.helping import Team
from opgate.verify.recording import thin_pictures
from opgate.verify.sharing import Turns
from opgate.verify.standing import standing
from opgate.verify.stored_results import StoredResults, result_path
from opgate.worker import launch
from opgate.worker.budget import CrashBudget
from opgate.worker.session import Session


class RunOptions(NamedTuple):
    """What all the shards of one run have in common."""

    run: str  # its name
    folder: Path  # which they share
    began: float  # as a time of day
    rerun_failed: bool = False
    force: bool = False
    helping: bool = False  # whether the jobs are several on one machine, and may help each other
    failures_first: bool = False
    resuming: bool = False  # whether it is the rest of a run that was stopped


def verify(
    plan: Plan, target: Target, ops: Sequence[str], path: Path, how: RunOptions, say: Say
) -> Manifest:
    """Run those that have no current result. The manifest at `path` is true at every moment."""
    manifest, probed = Manifest(how.run), Receipt.read(Layout(plan.outdir).target(target.name))
    # Larger tiers declare each shard's memory, and a card or a server is one job's at a time.
    alone = plan.tier != "quick" or target.gpu is not None or launch.has_service(target)
    team = Team(how.folder, target.name, path.stem, how.helping and not alone)
    if probed.state != "built":
        manifest.write(path)
        return manifest
    results = StoredResults(plan, target, resuming=how.resuming)
    marks = results.fingerprints
    current = (op for op in ops if results.is_current(op, probed, how.rerun_failed))
    manifest.results = {} if how.force else {op: marks.pair(op, probed) for op in current}
    manifest.write(path)
    if not (due := [op for op in ops if op not in manifest.results]):
        return manifest
    probe.check_same_machine(target, probed)
    say(Event(target.name, due=len(due)))
    if how.failures_first:
        due.sort(key=lambda op: not results.failed_last_time(op))
    team.offer(due)
    budget = CrashBudget(how.folder / "budgets" / target.name / path.stem, target.timeout)
    with Session(plan, target, budget=budget, trace=probe.trace_for(plan, target)) as session:

        def run(op: str, cache: ReferenceCache, own: bool) -> None:
            mark, records = marks.pair(op, probed), None
            with team.taken(op, own) as is_due:
                if is_due:
                    records = _run_and_store(session, op, cache, marks, mark)
            if own:
                manifest.results[op] = mark
                manifest.verified.append(op)
                manifest.write(path)
            if records is None:
                return
            say(Event(target.name, op=op, totals=totals(records)))
            if pair := results.open(op, probed, records):
                from opgate.report import fragments

                fragments.prepare(plan, target, pair)

        turns = Turns(plan, target, marks, how.began)
        for op, cache in turns.of(due):
            run(op, cache, own=True)
        for other in team.offered():
            for op, cache in turns.of([other], waits=False):
                run(op, cache, own=False)
    return manifest


def make_references(plan: Plan, target: Target, ops: Sequence[str], how: RunOptions) -> None:
    """Those that `verify` will need, so that it holds a GPU only for the calls."""
    probed = Receipt.read(Layout(plan.outdir).target(target.name))
    if probed.state == "built":
        results = StoredResults(plan, target, resuming=how.resuming)
        due = (
            op for op in ops if how.force or not results.is_current(op, probed, how.rerun_failed)
        )
        turns = Turns(plan, target, results.fingerprints, how.began)
        with Session(plan, target) as session:
            for op, cache in turns.of(due, waits=False):
                if not turns.is_made:
                    planned.expect(session, op, cache)
                if cache.is_full:
                    break


def _run_and_store(
    session: Session, op: str, cache: ReferenceCache, marks: Fingerprints, mark: str
) -> list[Record]:
    plan, target, trace = session.plan, session.target, session.trace
    assert trace
    earlier = list(StoredResults(plan, target, marks).faults(op, session.probed))
    records = standing(
        planned.records(session, op, cache), [f for faults, _ in earlier for f in faults]
    )
    thin_pictures(records)
    reads = dependencies.of_workers(plan, target, trace)
    for _, then in earlier:
        reads.found = {k: v for k, v in then.items() if k not in reads.rewritten} | reads.found
    store.write(
        result_path(plan, target, op),
        mark,
        records,
        dependencies.encoded(plan, target, reads),
        subject=marks.subject(op, session.probed),
        unproven=reads.blind or "it writes files that it reads" * bool(reads.rewritten),
        calls=fingerprints.of_calls(target.library) if any(one.flaky for one in records) else "",
    )
    return records
