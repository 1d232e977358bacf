"""The start and end of a run, in Snakemake's own process."""

import atexit
import gc
import logging
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from opgate import catalog, files, hiding
from opgate.collect import baseline
from opgate.config.layers import SHIPPED
from opgate.config.layout import Layout
from opgate.config.load import load
from opgate.config.plan import Plan, Sources
from opgate.documents.fields import one_or_more
from opgate.errors import UserError, disk_trouble, unknown
from opgate.files import shown
from opgate.pipeline import outputs, refusal, watchdog, workspace
from opgate.pipeline.order import Order
from opgate.pipeline.progress import Progress
from opgate.pipeline.schedule import Schedule
from opgate.pipeline.shards import cards, limits
from opgate.release import bundle
from opgate.release.candidate import candidate
from opgate.render import cases
from opgate.results.names import PASSED

BAD_INPUT = 2  # the exit status

_ANY_RATE = 100_000  # jobs in a timespan, as the default profile has it
_GOALS = ("report", "rerun_failed", "fuzz", "bench", "release")
_UNFINISHED = "The run did not finish, so there is no verdict. Run it again: finished work is kept."
_ABOUT_THE_GATE = (
    "gate.py",
    "Exiting because a job execution failed",
    "At least one job did not complete successfully",
)


def schedule(workflow: Any, config: Mapping[str, Any]) -> Schedule:
    """Check the configuration, while the Snakefile is read."""
    gc.freeze()  # or loading would have the collector walk all of Snakemake, many times over
    # As a module, the rules may have been given other names.
    goals = {workflow.modifier.modify_rulename(name): name for name in _GOALS}
    sources = _sources(workflow, config)
    try:
        with disk_trouble():
            plan = load(sources)
    except UserError as error:
        return _refusing(error, sources, workflow, goals)
    gc.freeze()
    setting = plan.outdir_as_written, cards(plan)
    if not workflow.is_main_process:
        return Schedule(*setting, lambda: _join(plan, workflow), deciding=False)
    return Schedule(*setting, lambda: _begin(plan, workflow, goals))


def _refusing(
    error: UserError, sources: Sources, workflow: Any, names: Mapping[str, str]
) -> Schedule:
    """The error waits until Snakemake knows its goals, whose last verdicts must go."""
    if not workflow.is_main_process:
        _stop(error)

    def begin() -> NoReturn:
        _withdraw(sources, workflow, names)
        _stop(error)

    atexit.register(_stop, error)  # in case no job is asked for
    outdir = refusal.outdir_of(sources).as_posix()
    return Schedule("results" if {"{", "}"} & set(outdir) else outdir, {}, begin)


def _withdraw(sources: Sources, workflow: Any, names: Mapping[str, str]) -> None:
    if _is_real(workflow):
        refusal.withdraw_verdicts(sources, _goals(workflow, names))


def _is_real(workflow: Any) -> bool:
    return bool(workflow.executor_plugin and not workflow.dryrun)


def _goals(workflow: Any, names: Mapping[str, str]) -> set[str]:
    asked = workflow.dag_settings
    return {names.get(goal, goal) for goal in map(str, asked.targets if asked else ())}


def _join(plan: Plan, workflow: Any) -> Order:
    """On a cluster's node, another Snakemake runs one job of a run that is under way."""
    run = workflow.dag_settings.target_jobs[0].wildcards_dict["run"]
    with _plain_errors():
        return Order.load(Layout(plan.home).runs / run)


def _sources(workflow: Any, config: Mapping[str, Any]) -> Sources:
    if workflow.modifier.is_main_snakefile():
        settings = workflow.config_settings
        return Sources([shown(Path(path)) for path in settings.configfiles], dict(settings.config))
    # The command line, and any config.yaml here, are those of the workflow that uses the module.
    own = dict(config)
    return Sources(list(map(str, one_or_more(own.pop("configfile", SHIPPED[-1])))), own)


def _begin(plan: Plan, workflow: Any, names: Mapping[str, str]) -> Order:
    """Check the request and claim the output folder. Only now does Snakemake know its goals."""
    with _plain_errors():
        try:
            outputs.check(order := _order(plan, workflow, names))
            cases.check_sizes(order.plan, order.ops)
        except UserError:
            _withdraw(plan.sources, workflow, names)
            raise
        if _is_real(workflow):
            _claim(order)
            if workflow.output_settings.quiet and not workflow.output_settings.verbose:
                logging.getLogger("snakemake.logging").addFilter(_worth_showing)
    # A file that says "passed" is no proof that nothing has changed since.
    workflow.dag.forcefiles.add(f"{plan.outdir_as_written}/{PASSED}")
    if order.wanted:
        # File times cannot tell whether an operator's file is current, and it is cheap to write.
        workflow.dag.forcefiles.update(workflow.dag.targetfiles)
    rate = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
    if rate and rate.max_jobs >= _ANY_RATE:
        # No option turns the limiter off. Its timers poll, and hold up the exit for a second.
        workflow.scheduling_settings.max_jobs_per_timespan = None
    if workflow.local_exec:
        given = workflow.global_resources
        for name, limit in limits(plan, given["gpu"].value if "gpu" in given else None).items():
            if name not in given:
                workflow.register_resource(name, limit)
    return order


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would wrap any exception, SystemExit too, in a traceback."""
    try:
        with disk_trouble():
            yield
    except UserError as error:
        _stop(error)


def _stop(error: UserError) -> NoReturn:
    print(hiding.scrub(f"opgate: {error}"), file=sys.stderr, flush=True)
    os._exit(BAD_INPUT)


def _worth_showing(record: logging.LogRecord) -> bool:
    """Snakemake's chatter would bury our progress, and a failing gate is no broken job."""
    text = record.getMessage()
    return record.levelno > logging.INFO and not any(words in text for words in _ABOUT_THE_GATE)


def _order(plan: Plan, workflow: Any, names: Mapping[str, str]) -> Order:
    asked, goals = workflow.dag_settings, _goals(workflow, names)
    wanted = []
    for path in (Path(goal).resolve() for goal in sorted(goals)):
        if path.parent.parent == plan.outdir / "ops" and path.suffix == ".xml":
            wanted.append(_pair(plan, path.parent.name, path.stem))
    if releasing := "release" in goals:
        if len(goals) > 1:
            raise UserError("`release` starts from empty results, so it must be the only goal")
        plan = candidate(plan)
    if "mem_mb" in workflow.global_resources:
        plan = replace(plan, memory_mb=int(workflow.global_resources["mem_mb"].value))
    if reporting := len(wanted) < len(goals - {"fuzz", "bench"}) or not goals:
        baseline.check(plan)
    if "bench" in goals:
        _check_bench(plan)
    order = Order(
        plan, uuid.uuid4().hex[:12], "rerun_failed" in goals, bool(asked and asked.forceall)
    )
    resources = workflow.resource_settings
    cores = (resources.cores if workflow.local_exec else resources.nodes) or 1
    return replace(
        order,
        wanted=tuple(wanted),
        reporting=reporting,
        benching="bench" in goals,
        releasing=releasing,
        fuzzing="fuzz" in goals,
        cores=cores,
        parallel=min(cores, os.cpu_count() or 1) if workflow.local_exec else cores,
    )


def _check_bench(plan: Plan) -> None:
    from opgate.bench import run

    if plan.tier == "large":
        raise UserError("`bench` has sizes of its own, in `bench_shapes`; leave out tier=large")
    if plan.baseline:
        run.read(plan.baseline)
        if run.find(plan.baseline) == Layout(plan.outdir).bench / run.NAME:
            raise UserError("baseline: this run would overwrite it; copy it, or set `outdir`")


def _pair(plan: Plan, name: str, op: str) -> tuple[str, str]:
    if name not in plan.targets:
        raise UserError(unknown("target", name, plan.targets))
    catalog.operator(op)
    if op not in plan.targets[name].library.bindings or op not in plan.targets[name].ops:
        raise UserError(f"the target {name} has no binding for {op}")
    return name, op


def _claim(order: Order) -> None:
    home = Layout(order.plan.home)
    lock = workspace.lock(home)
    outputs.clear(order)
    workspace.mark_cache(order.layout)
    workspace.sweep(home)
    order.save()
    watchdog.hold(order.folder)
    bundle.recover(home.release)
    if not order.releasing:
        workspace.remember(order.plan)
    progress, owner = Progress(order), os.getpid()

    def finish() -> None:
        """At exit, so that the summary comes after all that Snakemake has to say."""
        if os.getpid() == owner:
            progress.stop()
            closings = [one.read_text("utf-8") for one in sorted(order.folder.glob("closing*.txt"))]
            if order.reporting and not (order.plan.outdir / "summary.json").exists():
                closings = closings or [_UNFINISHED]
            for text in closings:
                print(f"\n{text}", file=sys.stderr)
            shutil.rmtree(order.folder, ignore_errors=True)
            lock.release()

    atexit.register(finish)
    progress.start()


def script(name: str) -> Callable[[Any], list[str]]:
    """The start of a job's command. In plain text, Snakemake would expand a path's braces."""
    return lambda wildcards: [sys.executable, str(files.ROOT / "scripts" / f"{name}.py")]
