"""Building a library a second time, from other folders, to compare the bytes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from opgate import files, windows
from opgate.build import tools
from opgate.build.cmake import Project
from opgate.build.logs import first_error, scrubbed
from opgate.build.pack import complete, libraries
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Build
from opgate.text import some


def is_owed(build: Build) -> bool:
    return bool(build.library.source and build.settings.reproducible)


def rebuild(layout: Layout, build: Build, threads: int) -> Receipt:
    first = Receipt.read(layout.build(build.name))
    if first.state != "built":
        return Receipt("", "not_run", "the first build did not succeed").write(
            layout.second_build(build.name)
        )
    log = layout.logs(build.name) / "second-build.log"
    project = Project(layout, replace(build, library=replace(build.library, runtime=None)))
    with (
        tempfile.TemporaryDirectory(prefix="opgate-second-build-") as scratch,
        _elsewhere(project.source, Path(scratch, "source")) as source,
    ):
        project.move(Path(scratch, "build"), source)
        for _ in range(build.retries + 1):
            project.clean()
            with scrubbed(log) as stream:
                setup = tools.setup_changes(build.toolchain, stream)
                if setup is not None and project.compile(
                    project.environment(setup), threads, stream
                ):
                    complete(project)
                    fault = _difference(Project(layout, build).package, project.package)
                    break
        else:
            fault = f"its second build failed: {first_error(log, [project.source])}"
    return Receipt("", "error" if fault else "built", fault).write(layout.second_build(build.name))


@contextmanager
def _elsewhere(source: Path, folder: Path) -> Iterator[Path]:
    """The same source under another path.

    A link to its topmost folder, where a copy would lose what the project reads beside it, such as
    `../common` or the repository's version.
    """
    top = [source, *source.parents][-2]
    if windows.IS_HOST:
        with windows.as_drive(top) as drive:
            yield drive / source.relative_to(top)
        return
    folder.mkdir()
    (link := folder / top.name).symlink_to(top, target_is_directory=True)
    yield link / source.relative_to(top)


def _difference(one: Path, other: Path) -> str:
    first, second = libraries(one), libraries(other)
    names = [name for name in first | second if first.get(name) != second.get(name)]
    if not names:
        return ""
    places = [f"{name}{_first_byte(one / name, other / name)}" for name in names]
    return (
        f"two builds from different folders give different bytes: {some(places)}. "
        "If that cannot be helped, give the build `reproducible: false`"
    )


def _first_byte(one: Path, other: Path) -> str:
    if not (files.file_digest(one) and files.file_digest(other)):
        return " (made by only one)"
    pairs = enumerate(zip(one.read_bytes(), other.read_bytes(), strict=False))
    return next((f" (from byte {at:,})" for at, (a, b) in pairs if a != b), " (in length)")
