"""The stages that a release adds: building a second time, and writing the bundle."""

from functools import partial

from opgate.config.layout import Layout
from opgate.config.plan import Build, Plan
from opgate.release import bundle as bundles
from opgate.release.second_build import rebuild
from opgate.results.run import Run
from opgate.stages import merge
from opgate.stages.events import Say, announced


def second_build(plan: Plan, build: Build, threads: int, say: Say) -> None:
    work = partial(rebuild, Layout(plan.outdir), build, threads)
    announced(say, f"second build {build.name}", "compiling", work)


def bundle(plan: Plan, manifests: merge.Manifests, run: str) -> tuple[Run, bool]:
    """The candidate's run, and whether it has become the bundle."""
    found = merge.conclude(plan, manifests, run)
    return found, bundles.conclude(plan, found)
