"""`opgate merge`."""

from collections.abc import Sequence
from pathlib import Path

from opgate import ownership
from opgate.collect.masking import concealed
from opgate.config.layout import Layout
from opgate.errors import UserError
from opgate.release import bundle, manifest
from opgate.report.terminal import closing
from opgate.report.write import write_reports
from opgate.results import stored
from opgate.results.merge import combine
from opgate.results.names import remove_reports
from opgate.results.verdict import decide
from opgate.stages import workspace


def merge(paths: Sequence[Path], outdir: Path) -> bool:
    given = {above for path in paths for above in (path.resolve(), path.resolve().parent)}
    if not all(path.exists() for path in paths) and outdir.resolve() not in given:
        remove_reports(outdir)  # a part that never arrived must not leave an earlier verdict
    folders = {str(path): _folder(path) for path in paths}
    layout, places = Layout(outdir), [folder.resolve() for folder in folders.values()]
    if len({*places}) < len(paths):
        raise UserError("one of these runs is given twice")
    bundles = [label for label, one in folders.items() if (one / manifest.NAME).exists()]
    if bundles and len(bundles) < len(folders):
        other = next(label for label in folders if label not in bundles)
        raise UserError(f"{bundles[0]} is a release and {other} is not; merge only one kind")
    reports = layout.candidate if bundles else outdir
    if {reports.resolve(), (layout.release if bundles else outdir).resolve()} & {*places}:
        raise UserError(f"the merge would overwrite one of its parts, in {outdir}; give --outdir")
    lock = workspace.lock(layout)
    try:
        remove_reports(reports)
        ownership.refuse(bundle.strangers(layout.release) if bundles else ())
        run = combine({label: concealed(stored.read(one)) for label, one in folders.items()})
        together = bundle.joined(folders, run) if bundles else None
        write_reports(run, reports)
        passed = decide(run).passed
        if together and passed:
            bundle.publish(reports, *together, layout.release)
    finally:
        lock.release()
    print(closing(run, layout.release if together and passed else reports))
    return passed


def _folder(path: Path) -> Path:
    """An output folder in which only `release` has run stands for its bundle."""
    folder = stored.folder_of(path)
    release = Layout(folder).release
    return release if release.is_dir() and not (folder / stored.RUN).exists() else folder
