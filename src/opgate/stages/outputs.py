"""The files that the stages write outside `work/`, so that a user's own can be refused first."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from opgate import templates
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.render.cases import read_index
from opgate.results import store
from opgate.verify.stored_results import result_path


def of_preparing(plan: Plan, targets: Iterable[Target]) -> Iterator[Path]:
    layout = Layout(plan.outdir)
    for target in targets:
        builds = plan.builds_for(target)
        for build in builds:
            names = [f"attempt-{number}.log" for number in range(1, build.retries + 2)]
            yield from (layout.logs(build.name) / name for name in (*names, "second-build.log"))
            yield layout.archive(build.name)
        for environment in filter(None, [target.environment, *(one.environment for one in builds)]):
            yield layout.logs(environment.name) / "attempt-1.log"


def of_verifying(plan: Plan, pairs: Sequence[tuple[str, str]]) -> Iterator[Path]:
    layout = Layout(plan.outdir)
    # What the index lists was rendered here. If it has been edited, rendering keeps a copy.
    index = read_index(layout)
    for name in dict(pairs):
        yield from (layout.store / name).glob(store.READS)
    for name, op in pairs:
        yield from [layout.module(op)] * (op not in index or not layout.module(op).is_file())
        yield result_path(plan, plan.targets[name], op)
    yield layout.cases / "index.json"
    if not (index and templates.overrides("cases")):
        yield layout.cases / "conftest.py"
