"""What the Snakefile calls: from its configuration to the schedule that the rules ask."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from opgate import hiding
from opgate.config.layers import SHIPPED
from opgate.config.layout import Layout
from opgate.config.load import load
from opgate.config.plan import Plan, Sources
from opgate.documents.fields import one_or_more
from opgate.errors import UserError, disk_trouble
from opgate.pipeline import goals, outputs, refusal, resources, shards
from opgate.pipeline.claim import claim
from opgate.pipeline.due import Due
from opgate.pipeline.engine import Engine
from opgate.pipeline.request import RunRequest
from opgate.pipeline.schedule import Schedule
from opgate.pipeline.server import Server
from opgate.render import cases

BAD_INPUT = 2  # the exit status


_is_watched = False


def watched() -> None:
    """For a process whose run waits for a save. That run will try the last failures first."""
    global _is_watched
    _is_watched = True


def schedule(workflow: Any, config: Mapping[str, Any]) -> Schedule:
    """Check the configuration, while the Snakefile is read."""
    gc.disable()  # or loading would have the collector walk all of Snakemake, many times over
    engine = Engine(workflow)
    server = None if engine.is_on_a_node else Server.where_possible()
    sources = _sources(engine, config)
    try:
        with disk_trouble():
            plan = load(sources)
    except UserError as error:
        return _refusing(error, sources, engine)
    finally:
        gc.freeze()
        gc.enable()
    begin = _join if engine.is_on_a_node else partial(_begin, server=server)
    return Schedule(
        engine, plan.outdir_as_written, resources.cards(plan), lambda: begin(plan, engine)
    )


def _sources(engine: Engine, config: Mapping[str, Any]) -> Sources:
    if not engine.is_module:
        return engine.command_line()
    # The command line, and any config.yaml here, are those of the workflow that uses the module.
    given = dict(config)
    return Sources(list(map(str, one_or_more(given.pop("configfile", SHIPPED[-1])))), given)


def _begin(plan: Plan, engine: Engine, server: Server | None) -> Due:
    """Check the request and claim the output folder. Only now does Snakemake know its goals."""
    with _plain_errors():
        try:
            outputs.check(request := goals.request_for(plan, engine))
            cases.check_sizes(request.plan, request.ops)
        except UserError:
            _withdraw(plan.sources, engine)
            raise
        request = replace(request, failures_first=_is_watched)
        due = Due(request, engine)
        shared_out = shards.of_request(request, due.fingerprints)
        known = {name: due.fingerprints(name).known for name in shared_out}
        due.request = replace(request, shards=shared_out, known=known)
        if engine.runs_jobs:
            claim(due.request)
            if server and engine.is_local:
                server.open(due.request.as_written(due.request.folder))
            engine.hush()
    engine.lift_rate_limit()
    if engine.is_local:
        engine.set_limits(resources.limits(plan, engine.limit("gpu")))
    return due


def _join(plan: Plan, engine: Engine) -> Due:
    with _plain_errors():
        return Due(RunRequest.load(Layout(plan.home).run), engine)


def _refusing(error: UserError, sources: Sources, engine: Engine) -> Schedule:
    """The error waits until Snakemake knows its goals, whose last verdicts must go."""
    if engine.is_on_a_node:
        _stop(error)

    def begin() -> NoReturn:
        _withdraw(sources, engine)
        _stop(error)

    atexit.register(_stop, error)  # in case no job is asked for
    outdir = refusal.outdir_of(sources).as_posix()
    return Schedule(engine, "results" if {"{", "}"} & set(outdir) else outdir, {}, begin)


def _withdraw(sources: Sources, engine: Engine) -> None:
    if engine.runs_jobs:
        named = goals.named(engine, refusal.outdir_of(sources).resolve())
        refusal.withdraw_verdicts(sources, named)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        with disk_trouble():
            yield
    except UserError as error:
        _stop(error)


def _stop(error: UserError) -> NoReturn:
    """Snakemake would wrap any exception, SystemExit too, in a traceback."""
    print(hiding.scrub(f"opgate: {error}"), file=sys.stderr, flush=True)
    os._exit(BAD_INPUT)
