"""The stage of `bench`: checking and timing every selected operator."""

from opgate.bench.run import bench
from opgate.config.plan import Plan
from opgate.results.record import totals
from opgate.results.run import Run
from opgate.stages.events import Event, Say


def measure(plan: Plan, say: Say) -> Run:
    say(Event("bench", due=len(plan.bound_ops)))
    return bench(plan, lambda op, records: say(Event("bench", op=op, totals=totals(records))))
