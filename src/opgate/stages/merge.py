"""The stage that collects the shards' results into one run, and writes its reports."""

import math
from collections.abc import Mapping, Sequence

from opgate import ownership
from opgate.build.receipt import Receipt
from opgate.collect import baseline
from opgate.collect.run import gather
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.errors import UserError
from opgate.render.cases import edited
from opgate.report.write import write_reports
from opgate.results import store
from opgate.results.records import Pair
from opgate.results.run import Run
from opgate.stages.manifest import Manifest
from opgate.stages.verify import RunOptions
from opgate.verify import sharing
from opgate.verify.stored_results import StoredResults

Manifests = Mapping[str, Sequence[Manifest]]  # by target


def collect(plan: Plan, manifests: Manifests, run: str) -> Run:
    """A result counts only if a manifest lists it, and its fingerprint still holds."""
    listed = {name: {op for one in own for op in one.results} for name, own in manifests.items()}
    stored = {name: StoredResults(plan, plan.targets[name]) for name in plan.only}

    def read(target: Target, probed: Receipt, op: str) -> Pair | None:
        return stored[target.name].open(op, probed) if op in listed[target.name] else None

    verified = {
        name: [op for one in own if one.run == run for op in one.verified]
        for name, own in manifests.items()
    }
    found = gather(plan, verified, read, losses(manifests))
    by_hand = edited(Layout(plan.outdir), plan.bound_ops)
    found.selection += [f"cases/test_{op}.py was edited by hand" for op in by_hand]
    return found


def losses(manifests: Manifests) -> dict[str, str]:
    """By target, how those of its jobs ended that did so early."""
    return {name: "\n".join(one.lost for one in own if one.lost) for name, own in manifests.items()}


def conclude(plan: Plan, manifests: Manifests, run: str) -> Run:
    """The whole run, compared with its baseline."""
    found = collect(plan, manifests, run)
    for name in plan.only:
        ownership.remove(store.unused_reads(Layout(plan.outdir).store / name))
    sharing.folder(plan, math.inf).trim()  # jobs that wrote at once may have passed the limit
    try:
        found.comparison = baseline.compared(plan, found)
    except UserError as error:  # it was whole when the run began
        found.faults.append(f"baseline: {error}")
    return found


def merge(plan: Plan, manifests: Manifests, how: RunOptions) -> Run:
    write_reports(run := conclude(plan, manifests, how.run), plan.outdir)
    return run
