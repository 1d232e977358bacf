"""The files that a run writes: refusing any that is the user's, and clearing the last run's."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from opgate import ownership, templates
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.pipeline.order import Order
from opgate.render.cases import edited, read_index
from opgate.results import store
from opgate.results.names import BENCH, operator_reports, remove_reports, reports
from opgate.verify.pairs import result_path

# Of a release's own `work/`.
_CACHES = ("builds", "twins", "environments", "targets", "derived", "code", "libraries")


def check(order: Order) -> None:
    plan, layout = order.plan, order.layout
    names = dict.fromkeys([*plan.only, *(name for name, _ in order.wanted)])
    pairs = [(name, op) for name in plan.only for op in plan.ops_for(plan.targets[name])]
    paths = [*of_preparing(plan, (plan.targets[name] for name in names))]
    paths += of_verifying(plan, [*pairs * order.reporting, *order.wanted])
    for asked, folder in (
        (order.reporting, plan.outdir),
        (order.benching, layout.bench),
        (order.fuzzing, layout.fuzz),
    ):
        paths += reports(folder, pairs) * asked
    paths += [layout.bench / name for name in BENCH] * order.benching
    paths += [layout.fuzz / "reproducers" / name / "*" for name in names] * order.fuzzing
    paths += operator_reports(plan.outdir, order.wanted)
    found = [*ownership.strangers(paths), *ownership.strangers_in_cache(Layout(plan.home).work)]
    if order.releasing:
        from opgate.release import bundle  # which needs packages that a kit does without

        found += ownership.strangers_in_cache(layout.work)
        found += bundle.strangers(Layout(plan.home).release)
    ownership.refuse(found)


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


def clear(order: Order) -> None:
    """First of all, since a run that is cut short must not leave an earlier verdict as its own."""
    layout = order.layout
    if order.reporting:
        remove_reports(order.plan.outdir)
    for folder in [layout.bench] * order.benching + [layout.fuzz] * order.fuzzing:
        withdraw(folder)
    if order.releasing:
        _clear_candidate(layout)


def withdraw(folder: Path, keep_records: bool = False) -> None:
    """Remove every report of ours from a folder, so that nothing there says "pass"."""
    remove_reports(folder, keep_records)
    own = [*filter(_is_in_its_place, folder.glob("ops/*/*.xml"))]
    own += folder.glob(f"reproducers/*/{ownership.REPRODUCER}")
    ownership.remove([*own, *(folder / name for name in BENCH if folder.name == "bench")])
    for parent in {path.parent for path in own}:
        ownership.prune(parent)


def _is_in_its_place(path: Path) -> bool:
    """A copy of a pair's report, under another name, is the user's."""
    if not ownership.is_ours(path):
        return False
    names = (f'name="{path.parent.name}.{last}"'.encode() for last in (path.stem, "target"))
    with path.open("rb") as stream:
        return any(map(stream.read(1000).__contains__, names))


def _clear_candidate(layout: Layout) -> None:
    """A release starts from nothing, but for the failures in `store/`, which stand."""
    withdraw(layout.outdir)
    index = read_index(layout)
    unedited = index.keys() - set(edited(layout, index))
    made = [layout.cases / "index.json", layout.work / "manifest.json"]
    ownership.remove([*map(layout.module, unedited), *made])
    for name in _CACHES:
        shutil.rmtree(layout.work / name, ignore_errors=True)
