"""What a target's workers have read, as it is kept with their results."""

import os
from collections.abc import Iterator
from pathlib import Path

from opgate import files
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.tracking import audit, reads
from opgate.tracking.portable import Places
from opgate.tracking.reads import Reads
from opgate.tracking.trace import Trace
from opgate.worker import launch


def new_trace(plan: Plan, target: Target, blind: str = "") -> Trace:
    """The worker's own files hold every binding, and fingerprints count each binding by itself."""
    layout = Layout(plan.outdir)
    own = [layout.target(target.name), launch.program(layout, target).parent]
    trace = Trace(plan.outdir, own, blind)
    toolchain = target.build.toolchain.launcher if target.build else []
    trace.add_programs([*target.launcher[:1], *toolchain[:1]])
    return trace


def of_workers(plan: Plan, target: Target, trace: Trace) -> Reads:
    found = trace.reads()
    if not found.blind and trace.missed(launch.program(Layout(plan.outdir), target)):
        found.blind = "its launcher starts it out of sight"
    if found.blind:
        # No pass is kept. These are for a failure, which stands until one of them changes.
        found.found |= {f"open:{path}": reads.content(path) for path in _own_files(plan, target)}
    found.found |= {key: reads.state(key, plan.outdir) for key in list(audit.touched)}
    return found


def _own_files(plan: Plan, target: Target) -> Iterator[Path]:
    library, environment = target.library, target.environment
    packages = filter(Path.is_absolute, map(Path, environment.packages if environment else ()))
    search_path = filter(None, target.tuning.env.get("PYTHONPATH", "").split(os.pathsep))
    own = library.folder, library.source, *library.import_dirs
    for folder in (*own, *packages, *map(Path, search_path)):
        names = files.tree_digests(folder, [plan.outdir], str) if folder else {}
        yield from (Path(folder or "", name).absolute() for name in names)


def places(plan: Plan) -> Places:
    return Places(plan.outdir, sorted(plan.secrets, key=len, reverse=True))


def encoded(plan: Plan, target: Target, found: Reads) -> bytes:
    library = target.library
    bodies = (body for own in library.bindings.values() for one in own for _, body in one.code)
    told = target.tuning, target.per_op, target.launcher, library.runtime, library.prelude
    inherited = (v for name, v in os.environ.items() if name not in ("PWD", "OLDPWD", "_", "PATH"))
    texts = [repr(told), repr(target.build and target.build.toolchain), *bodies, *inherited]
    return places(plan).encode(found, texts, launch.program(Layout(plan.outdir), target))
