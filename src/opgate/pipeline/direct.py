"""Making a target ready without Snakemake, for `opgate replay` and for pytest."""

import os
from collections.abc import Callable

from opgate import ownership
from opgate.build import environment, native
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.errors import UserError, unknown
from opgate.pipeline import outputs, workspace
from opgate.verify import probe


def ready(plan: Plan, name: str, say: Callable[[str], None] = lambda text: None) -> Target:
    """Bring the target's builds and environment up to date, or say why it cannot run."""
    if name not in plan.targets:
        raise UserError(unknown("target", name, plan.targets))
    target = plan.targets[name]
    probed = prepare(plan, target, say)
    if probed.state != "built":
        raise UserError(f"{name} cannot run: {probed.reason}")
    return target


def prepare(plan: Plan, target: Target, say: Callable[[str], None]) -> Receipt:
    layout, builds = Layout(plan.outdir), plan.builds_for(target)
    environments = list(filter(None, [target.environment, *(one.environment for one in builds)]))
    if not (
        all(environment.is_current(layout, one) for one in environments)
        and all(native.is_current(layout, one) for one in builds)
        and probe.is_current(plan, target)
    ):
        ownership.refuse(ownership.strangers(outputs.of_preparing(plan, [target])))
        lock = workspace.lock(layout)
        try:
            for wanted in (one for one in environments if not environment.is_current(layout, one)):
                say(f"preparing {wanted.title}")
                environment.make(layout, wanted)
            for build in (one for one in builds if not native.is_current(layout, one)):
                say(f"building {build.name}")
                native.make(layout, build, os.cpu_count() or 1)
            probe.probe(plan, target)
        finally:
            lock.release()
    return Receipt.read(layout.target(target.name))
