"""A build from start to finish: whether it is needed, its attempts, and its receipt."""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from opgate import codebase, files, hiding, ownership
from opgate.build import continuing, cuda, receipt, tools
from opgate.build.cmake import Project
from opgate.build.continuing import Stamp
from opgate.build.logs import first_error, in_users_terms, scrubbed
from opgate.build.pack import pack
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Build
from opgate.render import workers
from opgate.results.run import BuildAttempt
from opgate.tracking import inherited, reads
from opgate.tracking.reads import Reads
from opgate.tracking.trace import PRIVILEGED, Trace

_LOG = re.compile(r"(attempt-\d+|second-build)\.log")
_BY_THE_MACHINE = re.compile(r"No space left|quota exceeded|Killed|Terminated|out of memory")


def _settings_key(layout: Layout, build: Build) -> str:
    """Of what CMake caches, and so cannot change without a clean folder."""
    toolchain = build.toolchain
    usual = (toolchain.cc or "cc", toolchain.cxx or "c++", toolchain.cuda, *toolchain.needs)
    programs = map(shutil.which, filter(None, usual))
    read = [*programs, toolchain.file, tools.setup_script(toolchain)]
    made = build.environment and Receipt.read(layout.environment(build.environment.name))
    return files.digest(
        (layout.outdir, Path.cwd(), build.library.source, build.settings, toolchain, build.cached),
        receipt.watch([*filter(None, read), files.TEMPLATES / "reproducible.cmake"]),
        (inherited.of_build(), cuda.architectures(toolchain.cuda)),
        made and (made.key, made.identity),
    )


def _key(layout: Layout, build: Build) -> str:
    worker = build.library.language == "c++" and workers.source_digest(build.library)
    return files.digest(_settings_key(layout, build), worker, codebase.of_builder())


def is_current(layout: Layout, build: Build, retry_failed: bool = False) -> bool:
    made = Receipt.read(layout.build(build.name))
    # A failure is kept only where the source is to blame.
    lasting = made.state == "error" and not retry_failed and not _BY_THE_MACHINE.search(made.reason)
    kept = made.state == "built" or lasting
    return kept and made.holds_for(_key(layout, build), layout.outdir)


def is_still_missing(layout: Layout, build: Build) -> bool:
    """Whether its toolchain was not on this machine, and a job would only say the same again."""
    made = Receipt.read(layout.build(build.name))
    if made.state != "not_run" or build.toolchain.setup or made.key != _key(layout, build):
        return False
    try:
        (project := Project(layout, build)).definitions(project.environment({}))
    except tools.Missing as missing:
        return str(missing) == made.reason
    return False


def make(layout: Layout, build: Build, threads: int, afresh: bool = False) -> Receipt:
    project, settings = Project(layout, build), _settings_key(layout, build)
    result = Receipt(_key(layout, build), "error", facts={"toolchain": build.toolchain_name})
    receipt.discard(project.folder)
    logs = (one for one in layout.logs(build.name).glob("*.log") if _LOG.fullmatch(one.name))
    ownership.remove([layout.archive(build.name), *logs])
    if build.environment:
        made = Receipt.read(layout.environment(build.environment.name))
        if made.state != "built":
            return Receipt("", made.state, made.reason, attempts=made.attempts).write(
                project.folder
            )
    last = Stamp.take(project)
    changes = last.changes(layout.outdir) if last else set()
    going_on = last if last and not afresh and last.allows(settings, changes) else None
    carried = going_on.carried(layout.outdir) if going_on else Reads()
    sources, blind, setup = _sources(layout, build), "", None

    for number in range(1, build.retries + 2):
        if number > 1 or not going_on:
            going_on, carried = None, Reads()
            project.clean()
        log, start = layout.logs(build.name) / f"attempt-{number}.log", time.monotonic()
        trace = Trace(layout.outdir, [project.folder, *_caches()], blind)
        try:
            with scrubbed(log) as stream:
                setup = _attempt(project, threads, stream, trace)
        except tools.Missing as missing:
            log.unlink()
            return Receipt(result.key, "not_run", str(missing)).write(project.folder)
        seconds, where = time.monotonic() - start, log.relative_to(layout.outdir).as_posix()
        result.attempts.append(BuildAttempt(round(seconds, 2), setup is not None, where))
        if setup is not None:
            break
        roots = [project.source, project.worker_source, layout.outdir]
        result.reason = in_users_terms(first_error(log, roots), build.library)
        blind = blind or PRIVILEGED * trace.needed_privileges()

    compiled = project.compiled_from()
    result.reads = _reads(project, trace, carried, compiled, sources)
    others = continuing.read_by_others(trace.opened()) | {
        *(going_on.read_by_others if going_on else ())
    }
    found = result.reads.found | result.reads.rewritten
    stamp = Stamp(settings, found, sorted(compiled or ()), sorted(others))
    untouched = going_on is not None and not changes and result.reads.complete
    if last:
        stamp.made, stamp.identity, stamp.frame = last.made, last.identity, last.frame * untouched
    if setup is not None:
        _describe(project, setup, result)
        result.identity = _identify(project, stamp)
    if compiled is not None:
        stamp.write(project)
    return result.write(project.folder)


def _attempt(project: Project, threads: int, log: IO[bytes], trace: Trace) -> dict[str, str] | None:
    """Returns what the set-up script added to the environment, or None on failure."""
    setup = tools.setup_changes(project.build.toolchain, log, trace)
    if setup is None or not project.compile(project.environment(setup), threads, log, trace):
        return None
    pack(project)
    return setup


def _caches() -> Iterator[Path]:
    """ccache's own folders, which change with every build on the machine."""
    if ccache := shutil.which("ccache"):
        for key in ("cache_dir", "temporary_dir"):
            said = subprocess.run([ccache, "--get-config", key], capture_output=True, text=True)
            yield from map(Path, said.stdout.splitlines()[:1])


def _sources(layout: Layout, build: Build) -> dict[str, str]:
    """The project's own files as reads, for where a trace does not have them all."""
    if not (source := build.library.source):
        return {}
    without = [layout.outdir, *build.library.own_files, *build.library.catalog.files]
    found = files.tree_digests(source, without, reads.content)
    folders = {f"list:{(source / name).parent}" for name in found}
    listed = {key: reads.state(key, layout.outdir) for key in folders}
    return listed | {f"open:{source / name}": state for name, state in found.items()}


def _reads(
    project: Project,
    trace: Trace,
    carried: Reads,
    compiled: set[str] | None,
    sources: dict[str, str],
) -> Reads:
    result = trace.reads()
    # A compiler may run in a server, where no trace follows it. Ninja still knows what it read.
    known = {f"open:{path}": reads.content(path) for path in compiled or ()}
    if trace.blind:
        own = [one["path"] for one in project.compilers().values()]
        known |= {f"open:{path}": reads.content(path) for path in own} | sources
    found = known | carried.found | result.found
    result.found = {key: state for key, state in found.items() if key not in result.rewritten}
    if compiled is None and (project.tree / "build.ninja").exists():
        result.blind = "Ninja did not say what it compiled"
    return result


def _identify(project: Project, stamp: Stamp) -> str:
    """The digest of the bytes that were made, so that no way of making them can hide a change.

    But the worker's bytes change with any binding, and each pair answers for its own. So where
    nothing else has changed, the build stays what it was.
    """
    made = files.digest(*map(files.tree_digests, (project.package, project.bin)))
    frame = workers.frame_digest(project.build.library) if project.has_worker else ""
    if made != stamp.made and not (frame and frame == stamp.frame):
        stamp.identity = made
    stamp.made, stamp.frame = made, frame
    return stamp.identity


def _describe(project: Project, setup: dict[str, str], result: Receipt) -> None:
    build = project.build
    result.state, result.reason, result.env = "built", "", setup
    for language, compiler in project.compilers().items():
        result.facts[f"{language} compiler"] = f"{compiler.get('id')} {compiler['version']}"
    flags = {f"{language} flags": text for language, text in project.flags().items()}
    flags |= {"cxxflags": build.settings.cxxflags, "ldflags": build.settings.ldflags}
    shown = {name: hiding.scrub(hiding.in_flags(text)) for name, text in flags.items()}
    defined = build.settings.cmake.items()
    shown["cmake"] = " ".join(f"-D{name}={hiding.in_variable(name, one)}" for name, one in defined)
    result.facts |= {name: text for name, text in shown.items() if text}

    packed = (project.package / name for name in files.tree_digests(project.package))
    archive = project.layout.archive(build.name)
    result.watched = receipt.watch([*packed, *project.bin.glob("*"), archive])
