"""The body of each rule: a stage, with its arguments from the command line.

A job records a library's failure and succeeds, so that the report can show it.
"""

import faulthandler
import gc
import json
import sys
import traceback
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TextIO

from opgate import files, hiding, templates
from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.errors import UserError, disk_trouble
from opgate.files import shown
from opgate.pipeline import event_log, shards, watchdog
from opgate.pipeline.request import RunRequest
from opgate.results.run import Run
from opgate.stages import prepare
from opgate.stages import render as rendering
from opgate.stages import verify as verifying
from opgate.stages.events import Event
from opgate.stages.manifest import Manifest
from opgate.text import plural, tail


class Job(NamedTuple):
    request: RunRequest
    log: TextIO

    def say(self, event: Event) -> None:
        event_log.append(self.request.folder, files.digest(self.log.name)[:16], event)
        self.note(event.line)

    def note(self, text: str) -> None:
        if text:
            print(hiding.scrub(text), file=self.log, flush=True)

    def close(self, run: Run, folder: Path, name: str = "closing") -> None:
        """Leave the words that the run ends with."""
        from opgate.report.terminal import closing

        files.write(self.request.folder / f"{name}.txt", text := closing(run, Path(shown(folder))))
        self.note(text)


request_in = cache(RunRequest.load)


def main(name: str) -> None:
    """Run a job from its script: the run's folder, the job's log, and then its own arguments."""
    folder, path = map(Path, sys.argv[1:3])
    watchdog.follow(folder)
    try:
        with disk_trouble(), path.open("a", encoding="utf-8") as log:
            faulthandler.enable(log)
            request = request_in(folder)
            gc.freeze()  # the plan and the catalog are many objects, and are here to stay
            globals()[name](Job(request, log), *sys.argv[3:])
            faulthandler.disable()
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        text = hiding.scrub(_told(error))
        with suppress(OSError), path.open("a", encoding="utf-8") as log:
            print(text, file=log)
        sys.exit(text)


def _told(error: Exception) -> str:
    if isinstance(error, UserError):
        return f"opgate: {error}"
    if place := templates.blamed(error):
        return f"opgate: {place}: {error}"
    return "".join(traceback.format_exception(error)).rstrip()


def environment(job: Job, name: str) -> None:
    prepare.environment(job.request.plan, job.request.plan.environments[name], job.say)


def build(job: Job, name: str, threads: str) -> None:
    plan = job.request.plan
    prepare.build(plan, plan.builds[name], int(threads), job.say, job.request.afresh)
    for attempt in Receipt.read(job.request.layout.build(name)).attempts:
        job.note(f"The compiler's output is in {shown(plan.outdir / attempt.log)}")


def probe(job: Job, name: str) -> None:
    probed = prepare.probe(job.request.plan, job.request.plan.targets[name])
    job.note(f"{name}: {probed.reason or 'ready'}")


def render(job: Job) -> None:
    rendering.render(job.request.plan, ops := job.request.ops)
    job.note(f"{plural(len(ops), 'module')} in {shown(job.request.layout.cases)}")


def references(job: Job, name: str, shard: str, path: str) -> None:
    request = job.request
    target, ops = request.plan.targets[name], request.shards[name][shard]
    verifying.make_references(request.plan, target, ops, request.options)
    files.write(Path(path), json.dumps({"operators": ops}))


def verify(job: Job, name: str, shard: str) -> None:
    request, path = job.request, job.request.layout.manifest(name, shard)
    target, ops = request.plan.targets[name], request.shards[name][shard]
    made = verifying.verify(request.plan, target, ops, path, request.options, job.say)
    job.note(f"{name}: {len(made.verified)} of {plural(len(ops), 'operator')} had to be run")


def lost(job: Job, path: str, status: str = "") -> None:
    """After a shard's job has died. Its manifest keeps what it finished, and now says why."""
    log = Path(job.log.name)
    how = f"with the status {status}" if status else "early"
    text = f"it ended {how}; see {shown(log.absolute())}, which ends:"
    last = tail(log.read_text("utf-8", "replace"), 6) or "(it is empty)"
    replace(Manifest.read(Path(path)), lost=f"{text}\n{last}").write(Path(path))


def _manifests(request: RunRequest) -> dict[str, list[Manifest]]:
    plan = request.plan
    return {
        name: [
            *map(Manifest.read, shards.manifests(request, name, plan.ops_for(plan.targets[name])))
        ]
        for name in plan.only
    }


def merge(job: Job) -> None:
    from opgate.stages.merge import merge

    request = job.request
    job.close(merge(request.plan, _manifests(request), request.options), request.plan.outdir)


def operator_report(job: Job, name: str, op: str) -> None:
    from opgate.report.junit import JUnit
    from opgate.stages.merge import collect

    plan = job.request.plan
    targets = {**plan.targets, name: replace(plan.targets[name], selected=[op])}
    alone = replace(plan, targets=targets, only=[name], share=None)
    run = collect(alone, _manifests(replace(job.request, plan=alone)), job.request.run)
    files.write(path := plan.outdir / "ops" / name / f"{op}.xml", JUnit(run).operator(name, op))
    job.note(f"wrote {shown(path)}")


def second_build(job: Job, name: str, threads: str) -> None:
    from opgate.stages.release import second_build

    second_build(job.request.plan, job.request.plan.builds[name], int(threads), job.say)


def bundle(job: Job) -> None:
    from opgate.stages.release import bundle

    plan = job.request.plan
    run, passed = bundle(plan, _manifests(job.request), job.request.run)
    job.close(run, Layout(plan.home).release if passed else plan.outdir)


def measure(job: Job) -> None:
    from opgate.stages.bench import measure

    job.close(measure(job.request.plan, job.say), job.request.layout.bench, "closing_bench")


def fuzz_shard(job: Job, name: str, shard: str) -> None:
    from opgate.stages.fuzz import search

    request, target = job.request, job.request.plan.targets[name]
    ops, seconds = shards.for_fuzzing(request, target)[shard], shards.fuzz_seconds(request)
    path = request.layout.fuzz_manifest(name, shard)
    search(request.plan, target, ops, seconds, path, request.options, job.say)


def fuzz_merge(job: Job) -> None:
    from opgate.stages.fuzz import merge

    request = job.request
    paths = {name: shards.fuzz_manifests(request, name) for name in request.plan.only}
    manifests = {name: list(map(Manifest.read, listed)) for name, listed in paths.items()}
    job.close(merge(request.plan, manifests, request.options), request.layout.fuzz, "closing_fuzz")
