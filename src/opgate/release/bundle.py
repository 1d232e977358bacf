"""Judging a release, and writing its bundle."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from opgate import ownership
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan
from opgate.errors import UserError
from opgate.release import manifest, second_build
from opgate.release.manifest import Manifest
from opgate.report.write import write_reports
from opgate.results import sums
from opgate.results.names import REPORTS
from opgate.results.run import Run

PACKAGES = "packages"


def faults(plan: Plan) -> Iterator[str]:
    """What a report lets pass, and a release does not."""
    for build in filter(second_build.is_owed, plan.selected_builds):
        if (second := Receipt.read(Layout(plan.outdir).second_build(build.name))).state == "error":
            yield f"build {build.name}: {second.reason}"


def conclude(plan: Plan, run: Run) -> bool:
    """Write the candidate's reports and manifest and, on a pass, make them the bundle."""
    layout = Layout(plan.outdir)
    run.faults += faults(plan)
    described = manifest.describe(run, manifest.builds(plan), [manifest.request(plan)])
    manifest.write(described, layout.work)
    write_reports(run, plan.outdir)
    if passed := described["verdict"] == "pass":
        archives = {name: layout.archive(name) for name in described["builds"]}
        publish(plan.outdir, described, archives, Layout(plan.home).release)
    return bool(passed)


def publish(reports: Path, described: Manifest, archives: Mapping[str, Path], folder: Path) -> None:
    """The bundle is made beside its place, and takes it only when whole."""
    draft, previous = _beside(folder, "draft"), _beside(folder, "previous")
    recover(folder)
    ownership.refuse(strangers(folder))
    shutil.rmtree(draft, ignore_errors=True)
    (draft / PACKAGES).mkdir(parents=True)
    for name in (one for one in REPORTS if (reports / one).exists()):
        shutil.copyfile(reports / name, draft / name)
    for name, archive in archives.items():
        shutil.copyfile(archive, draft / PACKAGES / f"{name}.tar.gz")
    manifest.write(described, draft)
    sums.write(draft)
    for hidden in _hidden(folder):
        shutil.copy(hidden, draft / hidden.relative_to(folder))
    if folder.exists():
        folder.rename(previous)
    draft.rename(folder)
    recover(folder)


def recover(folder: Path) -> None:
    """No system call swaps two folders everywhere, so a kill can fall between two renames."""
    previous = _beside(folder, "previous")
    if previous.exists() and not any(_strangers_in(previous)):
        if not folder.exists():
            previous.rename(folder)
        shutil.rmtree(previous, ignore_errors=True)


def strangers(folder: Path) -> Iterator[Path]:
    """What publishing would remove, and is not a bundle's: a signature, or release notes."""
    for one in (folder, _beside(folder, "draft"), _beside(folder, "previous")):
        yield from _strangers_in(one)


def _strangers_in(folder: Path) -> Iterator[Path]:
    own = [folder / name for name in (*REPORTS, manifest.NAME, sums.NAME)]
    archives = list(folder.glob(f"{PACKAGES}/*.tar.gz"))
    with suppress(UserError, KeyError):  # a draft has no manifest yet
        archives = [folder / PACKAGES / f"{one}.tar.gz" for one in manifest.read(folder)["builds"]]
    found = ownership.strangers_in(folder, [*own, *archives])
    return (path for path in found if path not in _hidden(folder))


def _hidden(folder: Path) -> list[Path]:
    """A file manager's files, which are no part of a bundle, and go on into the next."""
    paths = (*folder.glob(".*"), *folder.glob(f"{PACKAGES}/.*"))
    return [path for path in paths if path.is_file()]


def _beside(folder: Path, word: str) -> Path:
    return folder.with_name(f".{folder.name}-{word}")


def joined(folders: Mapping[str, Path], run: Run) -> tuple[Manifest, dict[str, Path]]:
    """The manifest and the archives of partial releases together."""
    builds, requests = dict[str, Manifest](), list[Manifest]()
    archives, made_by = dict[str, Path](), dict[str, str]()
    for label, folder in folders.items():
        own = manifest.concealed(manifest.read(folder))
        requests += [one for one in own["requests"] if one not in requests]
        for name, build in own["builds"].items():
            other = builds.setdefault(name, build)
            made_by.setdefault(name, label)
            archives.setdefault(name, folder / PACKAGES / f"{name}.tar.gz")
            if other["libraries"] != build["libraries"] and build["same twice"]:
                raise UserError(
                    f"{made_by[name]} and {label} built {name} into different bytes, so neither "
                    "library was verified whole; give their machines the same compilers"
                )
    return manifest.describe(run, builds, requests), archives
