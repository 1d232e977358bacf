"""Starting a target's worker once, to learn whether it can run and what exactly it runs."""

import platform
from functools import cache
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from opgate import codebase, files
from opgate.build import receipt, tools
from opgate.build.cmake import is_shared_library
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.errors import UserError
from opgate.library.conditions import Scope
from opgate.machine import processor
from opgate.render import workers
from opgate.tracking import inherited
from opgate.tracking.trace import PRIVILEGED, Trace
from opgate.verify import dependencies
from opgate.worker import launch
from opgate.worker.process import StartError, Worker
from opgate.worker.protocol import Greeting


def prerequisites(plan: Plan, target: Target) -> list[tuple[str, Receipt]]:
    """The receipts of the target's builds and environment, each with what to call it."""
    layout = Layout(plan.outdir)
    found = [(one.name, Receipt.read(layout.build(one.name))) for one in plan.builds_for(target)]
    if target.environment:
        name = target.environment.name
        found.insert(0, (name, Receipt.read(layout.environment(name))))
    return found


def _key(plan: Plan, target: Target) -> str:
    toolchain = target.build and target.build.toolchain
    return files.digest(
        [(made.key, made.identity) for _, made in prerequisites(plan, target)],
        (workers.source_digest(target.library), target.library.import_dirs),
        (plan.outdir, target.python, target.device, target.launcher, target.files, toolchain),
        (target.tuning, sorted(map(repr, target.per_op.values())), Path.cwd(), processor()),
        inherited.of_worker(target.library.worker.watched_env, target.gpu is not None),
        codebase.of_judge(),
    )


def is_current(plan: Plan, target: Target) -> bool:
    """Only a worker can tell which GPU is there today, so those targets are always asked."""
    found = Receipt.read(Layout(plan.outdir).target(target.name))
    steady = found.state == "built" and target.gpu is None
    return steady and found.holds_for(_key(plan, target), plan.outdir)


def is_still_unable(plan: Plan, target: Target) -> bool:
    """Whether it could not run, and a job would only say the same again.

    A built worker that looks for a GPU is asked here, which takes a moment.
    """
    layout = Layout(plan.outdir)
    found = Receipt.read(layout.target(target.name))
    if found.state != "not_run" or found.key != _key(plan, target):
        return False
    if unmade := [made for _, made in prerequisites(plan, target) if made.state != "built"]:
        return all(one.state == "not_run" for one in unmade) and unmade[0].reason == found.reason
    if not target.build or target.gpu is None or target.launcher or launch.has_service(target):
        return False
    try:
        Worker(launch.launch(layout, target, target.tuning)).close()
    except (StartError, tools.Missing) as error:
        return getattr(error, "unavailable", True) and str(error) == found.reason
    return False


def probe(plan: Plan, target: Target) -> Receipt:
    layout = Layout(plan.outdir)
    folder, key = layout.target(target.name), _key(plan, target)
    receipt.discard(folder)
    unmade = [made for _, made in prerequisites(plan, target) if made.state != "built"]
    for made in sorted(unmade, key=lambda made: made.state != "error"):
        return Receipt(key, made.state, made.reason).write(folder)
    if not target.build:
        workers.render_python(target.library, launch.worker_script(layout, target).parent)
    try:
        trace = dependencies.new_trace(plan, target)
        try:
            greetings = _greetings(layout, target, trace)
        except StartError:
            if not trace.needed_privileges():
                raise
            trace = dependencies.new_trace(plan, target, PRIVILEGED)
            greetings = _greetings(layout, target, trace)
        found = _describe(plan, target, greetings, key)
        found.reads = dependencies.of_workers(plan, target, trace)
        return found.write(folder)
    except tools.Missing as missing:
        return Receipt(key, "not_run", str(missing)).write(folder)
    except StartError as error:
        return Receipt(key, "not_run" if error.unavailable else "error", str(error)).write(folder)


def trace_for(plan: Plan, target: Target) -> Trace:
    """For a job's workers, unless the probe has found that they cannot run under one."""
    blind = Receipt.read(Layout(plan.outdir).target(target.name)).reads.blind
    return dependencies.new_trace(plan, target, blind if blind == PRIVILEGED else "")


def check_same_machine(target: Target, probed: Receipt) -> None:
    """On a cluster, results must not be put down to the processor of another node."""
    if (expected := probed.facts.get("processor", processor())) != processor():
        raise UserError(
            f"{target.name} was started on {expected}, but this job runs on {processor()}; "
            "keep a run to nodes of one kind"
        )


def _greetings(layout: Layout, target: Target, trace: Trace) -> list[Greeting]:
    """One for each distinct tuning, since an option may make the library load something else."""
    tunings = {repr(one): one for one in (target.tuning, *target.per_op.values())}
    greetings = []
    with launch.service(layout, target):
        for tuning in tunings.values():
            worker = Worker(launch.launch(layout, target, tuning), trace=trace)
            ending = worker.finish() if target.library.worker.teardown else None
            worker.close()
            if ending:
                raise StartError(f"the worker {ending.message} in `teardown`\n{ending.stderr}")
            greetings.append(worker.greeting)
    return greetings


def _host_path(name: str) -> Path:
    """Wine shows the host's root as drive Z."""
    under_wine = name[:3].upper() == "Z:\\" and platform.system() != "Windows"
    return Path(name[2:].replace("\\", "/") if under_wine else name)


def _describe(plan: Plan, target: Target, greetings: list[Greeting], key: str) -> Receipt:
    layout, facts = Layout(plan.outdir), {**greetings[0].facts, "processor": processor()}
    named = {_host_path(name) for greeting in greetings for name in greeting.loaded}
    # Mapped files also include locales and caches, which say nothing about the library.
    code = (
        path
        for path in named
        if is_shared_library(path) or path.suffix == ".py" or path.name == "METADATA"
    )
    loaded = {path.resolve() for path in code if path.is_file()}
    given = launch.given_files(layout, target)
    for name, path in given.items():
        if path not in {one.resolve() for one in named}:
            raise StartError(f"{name}: the library did not load {path.name}, which it was given")
    if target.gpu is not None and "gpu" not in facts:
        raise StartError(
            f"{target.library.name} does not say which GPU it runs on, in facts['gpu']"
        )
    if target.build:
        tree = (layout.build(target.build.name) / "tree").resolve()
        for path in (path for path in loaded if path.is_relative_to(tree)):
            raise StartError(f"the worker loaded {path.name} from the build tree, not the package")

    watched = receipt.watch(sorted({*loaded, *given.values()}))
    hashes = sorted((Path(name).name, digest) for name, digest in watched.items())
    binaries = {path.name for path in given.values()}
    pythons_own = {path.name for path in loaded if path.parent.name == "lib-dynload"}
    described = (path.parent for path in loaded if path.name == "METADATA")
    own = target.build and target.build.toolchain
    toolchain = own and (own.launcher, own.worker_env, own.service)
    from_setup = target.build and Receipt.read(layout.build(target.build.name)).env
    identity = files.digest(
        [made.identity for _, made in prerequisites(plan, target)],
        (hashes, facts, workers.frame_digest(target.library)),
        (target.gpu is None, target.launcher, toolchain),
        inherited.of_worker(target.library.worker.watched_env, target.gpu is not None),
        # Whatever decides which files are read. What is in those is kept with each result.
        dependencies.places(plan).portable(repr((str(target.python), given, from_setup))),
        dependencies.places(plan).portable(repr(target.library.import_dirs)),
    )
    if not target.build:
        watched |= receipt.watch(launch.worker_script(layout, target).parent.glob("*.py"))
    return Receipt(
        key,
        "built",
        identity=identity,
        facts=facts,
        watched=watched,
        loaded={
            name: digest
            for name, digest in hashes
            if name in binaries or (is_shared_library(Path(name)) and name not in pythons_own)
        },
        packages=sorted({one.stem.replace("-", "==") for one in described}),
    )


def target_scope(target: Target, probed: Receipt, op: str) -> Scope:
    """What conditions in bindings and known issues can ask about a target."""
    tuning = target.tuning_for(op)

    @cache
    def version(specifiers: str) -> bool:
        try:
            found = Version(probed.facts.get("version", ""))
        except InvalidVersion:
            return not specifiers
        return SpecifierSet(specifiers).contains(found, prereleases=True)

    return {
        "device": "cpu" if target.gpu is None else "gpu",
        "variant": target.variant,
        "toolchain": target.build.toolchain_name if target.build else None,
        "options": tuning.options,
        "env": tuning.env,
        "facts": probed.facts,
        "version": version,
    }
