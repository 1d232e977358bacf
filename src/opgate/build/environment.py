"""Making a Python environment with uv."""

import csv
import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path

from packaging.specifiers import SpecifierSet

from opgate import files, processes
from opgate.build import cuda, receipt, tools
from opgate.build.logs import first_error, scrubbed
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Environment
from opgate.results.run import BuildAttempt
from opgate.tracking import inherited
from opgate.tracking.reads import Reads
from opgate.tracking.trace import Trace


def interpreter(layout: Layout, environment: Environment) -> Path:
    program = "Scripts/python.exe" if os.name == "nt" else "bin/python"
    return layout.environment(environment.name) / "venv" / program


def _key(layout: Layout, environment: Environment) -> str:
    built = _is_local(environment) and inherited.of_build()
    return files.digest(environment, layout.outdir, inherited.of_installer(), built)


def _is_local(environment: Environment) -> bool:
    """Whether a package comes from this machine's files, and so may change under its name."""
    linked = "UV_FIND_LINKS" in os.environ
    return linked or any(Path(one).is_absolute() or "file:" in one for one in environment.packages)


def is_current(layout: Layout, environment: Environment) -> bool:
    """A failure is never kept: it is most often the network's."""
    made = Receipt.read(layout.environment(environment.name))
    current = made.state == "built" and made.holds_for(_key(layout, environment), layout.outdir)
    return current and all(_is_whole(Path(one)) for one in made.watched if one.endswith("RECORD"))


def is_still_missing(layout: Layout, environment: Environment) -> bool:
    """Whether it could not be made on this machine, and a job would only say the same again."""
    made = Receipt.read(layout.environment(environment.name))
    same = made.state == "not_run" and made.key == _key(layout, environment)
    return same and made.reason == _missing(environment)


def _is_whole(record: Path) -> bool:
    """Whether a package has all its files, at their sizes: a CI cache may restore only some."""
    packages, rows = record.parents[1], csv.reader(record.read_text("utf-8").splitlines())
    try:
        return all((packages / name).stat().st_size == int(size) for name, _, size in rows if size)
    except OSError:
        return False


def make(layout: Layout, environment: Environment) -> Receipt:
    folder, key = layout.environment(environment.name), _key(layout, environment)
    receipt.discard(folder)
    if missing := _missing(environment):
        return Receipt(key, "not_run", missing).write(folder)
    shutil.rmtree(folder, ignore_errors=True)
    files.write(folder / "constraints.txt", "\n".join(environment.constraints))
    uv, python = tools.bundled("uv"), interpreter(layout, environment)
    fits = platform.python_version() in SpecifierSet(environment.requires_python)
    base = sys.executable if fits else environment.requires_python
    # Compiled bytecode nearly halves a large library's import time.
    install = [uv, "pip", "install", "--python", str(python), "--compile-bytecode"]
    # A new hard link would touch another environment's file, and a run that uses it be done again.
    install += ["--link-mode", "copy"]
    # uv's cache goes by file times, and of a project's folder looks at only a few files.
    install += ["--refresh"] * _is_local(environment)
    install += ["--constraint", "constraints.txt", "--", "numpy", *environment.packages]

    log, start = layout.logs(environment.name) / "attempt-1.log", time.monotonic()
    trace = Trace(layout.outdir, [folder, *_cache(uv)]) if _is_local(environment) else None
    with scrubbed(log) as stream:
        create = [uv, "venv", "--no-project", "--python", base, "venv"]
        ok = processes.run(create, stream, cwd=folder)
        ok = ok and processes.run(install, stream, cwd=folder, trace=trace)
    seconds, where = time.monotonic() - start, log.relative_to(layout.outdir).as_posix()
    attempts = [BuildAttempt(round(seconds, 2), ok, where)]
    if not ok:
        return Receipt(key, "error", first_error(log), attempts=attempts).write(folder)
    installed = sorted((folder / "venv").glob("[Ll]ib*/**/site-packages/*.dist-info"))
    packages = sorted({path.stem.replace("-", "==") for path in installed})
    return Receipt(
        key,
        "built",
        identity=files.digest(packages),
        facts={"packages": ", ".join(packages)},
        watched=receipt.watch([python, *(path / "RECORD" for path in installed)]),
        reads=_reads(trace),
        attempts=attempts,
    ).write(folder)


def _cache(uv: str) -> list[Path]:
    said = subprocess.run([uv, "cache", "dir", "--color=never"], capture_output=True, text=True)
    return [Path(line).absolute() for line in said.stdout.splitlines()[:1]]


def _reads(trace: Trace | None) -> Reads:
    """What came from a package index is taken to stay as it is, until `--forceall`."""
    found = trace.reads(network=False) if trace else Reads()
    # Such as the `build` folder of setuptools, which is made from what was read.
    return Reads(found.found | found.rewritten, blind=found.blind)


def _missing(environment: Environment) -> str | None:
    wanted = environment.title
    if not environment.fits_this_platform:
        return f"{wanted} has no wheel for this platform; it needs {environment.platforms}"
    if environment.gpu is not None and environment.gpu >= (count := len(cuda.capabilities())):
        found = f"there are {count}" if count else "no GPU"
        return f"{found}: {wanted} is fetched only on a machine that has gpu:{environment.gpu}"
    return None
