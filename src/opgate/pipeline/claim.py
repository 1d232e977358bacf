"""Taking the output folder for a run, and giving it back with the run's closing words."""

import atexit
import os
import shutil
import sys

from opgate.config.layout import Layout
from opgate.pipeline import outputs, watchdog
from opgate.pipeline.progress import Progress
from opgate.pipeline.request import RunRequest
from opgate.release import bundle
from opgate.stages import workspace

_UNFINISHED = "The run did not finish, so there is no verdict. Run it again: finished work is kept."


def claim(request: RunRequest) -> None:
    plan, home = request.plan, Layout(request.plan.home)
    lock = workspace.lock(home)
    outputs.clear(request)
    workspace.mark_cache(request.layout)
    workspace.sweep(home)
    request.save()
    plan.use_memo(writable=True)
    watchdog.hold(request.folder)
    bundle.recover(home.release)
    workspace.save_digests(plan, ((plan.targets[name], op) for name, op in request.pairs))
    if not request.releasing:
        workspace.remember(plan)
    progress, owner = Progress(request), os.getpid()

    def finish() -> None:
        """At exit, so that the summary comes after all that Snakemake has to say."""
        if os.getpid() == owner:
            progress.stop()
            for text in _closings(request):
                print(f"\n{text}", file=sys.stderr)
            shutil.rmtree(request.folder, ignore_errors=True)
            lock.release()

    atexit.register(finish)
    progress.start()


def _closings(request: RunRequest) -> list[str]:
    texts = [one.read_text("utf-8") for one in sorted(request.folder.glob("closing*.txt"))]
    unfinished = request.reporting and not (request.plan.outdir / "summary.json").exists()
    return texts or [_UNFINISHED] * unfinished
