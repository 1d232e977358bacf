"""The files that a run writes: refusing any that is the user's, and clearing the last run's."""

import shutil
from collections.abc import Collection
from pathlib import Path

from opgate import ownership
from opgate.config.layout import Layout
from opgate.pipeline.request import RunRequest
from opgate.release import bundle
from opgate.render.cases import edited, read_index
from opgate.results.names import BENCH, operator_reports, remove_reports, reports
from opgate.stages.outputs import of_preparing, of_verifying

# Of a release's own `work/`.
_CACHES = (
    *("builds", "second-builds", "environments", "targets", "shards", "ahead"),
    *("derived", "code", "libraries", "references", "chosen", "memo"),
)


def check(request: RunRequest) -> None:
    plan, layout = request.plan, request.layout
    names = dict.fromkeys([*plan.only, *(name for name, _ in request.wanted)])
    pairs = [(name, op) for name in plan.only for op in plan.ops_for(plan.targets[name])]
    paths = [*of_preparing(plan, (plan.targets[name] for name in names))]
    paths += of_verifying(plan, [*pairs * request.reporting, *request.wanted])
    for asked, folder in (
        (request.reporting, plan.outdir),
        (request.benching, layout.bench),
        (request.fuzzing, layout.fuzz),
    ):
        paths += reports(folder, pairs) * asked
    paths += [layout.bench / name for name in BENCH] * request.benching
    paths += [layout.fuzz / "reproducers" / name / "*" for name in names] * request.fuzzing
    paths += operator_reports(plan.outdir, request.wanted)
    found = [*ownership.strangers(paths), *ownership.strangers_in_cache(Layout(plan.home).work)]
    if request.releasing:
        found += ownership.strangers_in_cache(layout.work)
        found += bundle.strangers(Layout(plan.home).release)
    ownership.refuse(found)


def clear(request: RunRequest) -> None:
    """First of all, since a run that is cut short must not leave an earlier verdict as its own."""
    layout = request.layout
    if request.reporting:
        remove_reports(request.plan.outdir)
    for folder in [layout.bench] * request.benching + [layout.fuzz] * request.fuzzing:
        withdraw(folder)
    if request.releasing:
        _clear_candidate(layout)
    if request.afresh:
        for folder in (layout.references, layout.memo):
            shutil.rmtree(folder, ignore_errors=True)
    for name in request.plan.only if request.reporting else ():
        _clear_other_shards(layout, name, request.shards[name].keys())


def _clear_other_shards(layout: Layout, target: str, names: Collection[str]) -> None:
    """Shards are named by fingerprints, so their manifests and logs would pile up."""
    manifests = layout.manifest(target, "*")
    for folder in (
        manifests.parent,
        layout.referenced(target, "*").parent,
        *(layout.work / "logs" / rule / target for rule in ("verify", "references")),
    ):
        for path in (one for one in folder.glob("*.*") if one.stem not in names):
            path.unlink()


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
