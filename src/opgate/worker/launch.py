"""How a target's worker is started."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opgate import hiding, machine, processes
from opgate.build import environment, logs, tools
from opgate.build.cmake import Project
from opgate.build.pack import library_folders
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Target
from opgate.config.schema import BuiltFile, Tuning
from opgate.worker.process import Launch, StartError

# The same under Snakemake, which sets these to a job's threads, as under `replay` or pytest.
# Two threads, so that parallel code is parallel; waiting ones sleep, since jobs share the cores.
THREADS = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "2"),
    **dict.fromkeys(("GOTO_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS"), "2"),
    "OMP_WAIT_POLICY": "passive",
    "OPENBLAS_THREAD_TIMEOUT": "4",
}


def worker_script(layout: Layout, target: Target) -> Path:
    return layout.target(target.name) / "worker" / "worker.py"


def program(layout: Layout, target: Target) -> Path:
    """The worker's executable, or its script."""
    return Project(layout, target.build).worker if target.build else worker_script(layout, target)


def given_files(layout: Layout, target: Target) -> dict[str, Path]:
    """The native files that the target hands to its library."""
    found = {}
    for key, given in target.files.items():
        if isinstance(given, BuiltFile):
            pattern = given.file or target.library.worker.files[key].pattern
            package = layout.build(given.build) / "package"
            matches = sorted({path.resolve() for path in package.rglob(pattern) if path.is_file()})
            if len(matches) != 1:
                raise StartError(
                    f"{key}: the build {given.build} has {len(matches)} files that match "
                    f"{pattern}; name one with `file`"
                )
            given = matches[0]
        found[key] = given.resolve()
    return found


def launch(layout: Layout, target: Target, tuning: Tuning, timed: bool = False) -> Launch:
    """Raises `tools.Missing` if a launcher or an interpreter is not on this machine.

    A `timed` worker runs the library as its users do: on all cores, and with no aids to checking.
    """
    runtime, scratch = target.library.worker, layout.target(target.name) / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    env, hint = os.environ | ({} if timed else THREADS | runtime.check_env), ""
    if build := target.build:
        project, hint = Project(layout, build), build.toolchain.hint
        env |= (from_setup := Receipt.read(project.folder).env)
        hiding.use(hiding.named_as_secrets(from_setup))
        env |= {
            k: v.replace("{scratch}", str(scratch)) for k, v in build.toolchain.worker_env.items()
        }
        words = [str(project.worker)]
    else:
        python = (
            environment.interpreter(layout, target.environment)
            if target.environment
            else target.python
        )
        words = [tools.require(str(python), env, ""), str(worker_script(layout, target))]
        words += map(str, target.library.import_dirs)
    env |= {"OPGATE_CACHE_DIR": str(scratch.absolute() / "cache")} | runtime.env | tuning.env
    builds = [one.build for one in target.files.values() if isinstance(one, BuiltFile)]
    _search_first(env, [layout.build(name) for name in ([build.name] if build else []) + builds])
    paths = {key: str(path) for key, path in given_files(layout, target).items()}
    env |= {name: path for key, path in paths.items() if (name := runtime.files[key].env)}
    launcher = [
        word
        for own in (target.launcher, build.toolchain.launcher if build else [])
        if own
        for word in (tools.require(own[0], env, hint), *own[1:])
    ]
    setup = [target.gpu, sorted(tuning.options.items()), sorted(paths.items())]
    memory = (target.memory_mb or machine.memory_mb() // 2) << 20
    return Launch([*launcher, *words], env, Path.cwd(), setup, target.timeout, memory)


def _search_first(env: dict[str, str], builds: list[Path]) -> None:
    """Have the loader find the packed libraries before any others."""
    folders = [str(folder) for build in builds for folder in library_folders(build / "package")]
    names = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH") if os.name == "posix" else ("PATH",)
    for name in names if folders else ():
        env[name] = os.pathsep.join(filter(None, [*folders, env.get(name)]))


@contextmanager
def service(layout: Layout, target: Target) -> Iterator[None]:
    """Run the toolchain's server, if it has one. Only one job at a time can own it."""
    if not (target.build and (spec := target.build.toolchain.service)):
        yield
        return
    from filelock import FileLock

    env, folder = launch(layout, target, target.tuning).env, layout.target(target.name)
    tools.require(spec.start[0], env, target.build.toolchain.hint)
    path = folder / "service.log"
    with FileLock(folder / "service.lock"):
        with logs.scrubbed(path) as log:
            server = processes.Group(
                spec.start, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            try:
                # A client that comes before the server is up would start a second one.
                server.wait(0.5)
                # Wine's first start can fail once. That is no answer of the library's.
                tries = (processes.run(spec.warm, log, env, timeout=600) for _ in range(3))
                if not spec.warm or any(tries):
                    yield
                    return
            finally:
                server.interrupt(10)
        raise StartError(f"`{spec.warm[0]}` failed; see {path}\n{logs.first_error(path)}")


def has_service(target: Target) -> bool:
    """Whether its toolchain has a server, which one job at a time can own."""
    return bool(target.build and target.build.toolchain.service)
