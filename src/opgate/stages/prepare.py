"""The stages that make a target ready: its environment, its builds, and the probe."""

import os
from functools import partial

from opgate import ownership
from opgate.build import environment as environments
from opgate.build import native
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Build, Environment, Plan, Target
from opgate.errors import UserError, unknown
from opgate.stages import outputs, workspace
from opgate.stages.events import Say, announced, silently
from opgate.verify import probe as probing


def environment(plan: Plan, wanted: Environment, say: Say) -> None:
    work = partial(environments.make, Layout(plan.outdir), wanted)
    announced(say, f"environment {wanted.name}", f"preparing {wanted.title}", work)


def build(plan: Plan, wanted: Build, threads: int, say: Say, afresh: bool = False) -> None:
    work = partial(native.make, Layout(plan.outdir), wanted, threads, afresh)
    announced(say, f"build {wanted.name}", "compiling", work)


def probe(plan: Plan, target: Target) -> Receipt:
    return probing.probe(plan, target)


def _environments(plan: Plan, target: Target) -> list[Environment]:
    builds = plan.builds_for(target)
    return list(filter(None, [target.environment, *(one.environment for one in builds)]))


def in_a_row(plan: Plan, target: Target, say: Say) -> Receipt:
    """The three, with no Snakemake, for the holder of the folder's lock."""
    layout = Layout(plan.outdir)
    for wanted in _environments(plan, target):
        if not environments.is_current(layout, wanted):
            environment(plan, wanted, say)
    for one in (one for one in plan.builds_for(target) if not native.is_current(layout, one)):
        build(plan, one, os.cpu_count() or 1, say)
    return probe(plan, target)


def all_that_is_due(plan: Plan, target: Target, say: Say = silently) -> Receipt:
    """Returns the probe's receipt."""
    layout = Layout(plan.outdir)
    if (
        all(environments.is_current(layout, one) for one in _environments(plan, target))
        and all(native.is_current(layout, one) for one in plan.builds_for(target))
        and probing.is_current(plan, target)
    ):
        return Receipt.read(layout.target(target.name))
    ownership.refuse(ownership.strangers(outputs.of_preparing(plan, [target])))
    with workspace.locked(layout):
        return in_a_row(plan, target, say)


def ready(plan: Plan, name: str, say: Say = silently) -> Target:
    """Bring the target up to date, or say why it cannot run."""
    if name not in plan.targets:
        raise UserError(unknown("target", name, plan.targets))
    if (probed := all_that_is_due(plan, plan.targets[name], say)).state != "built":
        raise UserError(f"{name} cannot run: {probed.reason}")
    return plan.targets[name]
