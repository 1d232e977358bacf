"""A pair's share of the reports, made by the job that verified it, so that the merge only joins."""

from opgate.collect.run import replay_flags
from opgate.config.plan import Plan, Target
from opgate.report import columns
from opgate.report.suites import WHOLE, Suites
from opgate.results.records import Pair


def prepare(plan: Plan, target: Target, pair: Pair) -> None:
    if pair.census:
        reasons = {issue.entry.id: issue.entry.reason for issue in target.library.issues}
        suites = Suites(target.name, plan.tier, plan.seed, replay_flags(plan), reasons)
        for fold in (WHOLE, "passes"):
            suites.of(pair, fold)
        columns.pieces(pair)
