"""`opgate diff`."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from opgate import files, ownership
from opgate.bench import run as benches
from opgate.bench import slowdowns
from opgate.errors import UserError, unknown
from opgate.report import differences, timings
from opgate.report.html import report_html
from opgate.results import stored
from opgate.results.diff import compare
from opgate.results.run import Run

CALLS_SHOWN = 25


def diff(old: str, new: str, markdown: bool, everything: bool, html: Path | None) -> bool:
    """Say whether nothing got worse."""
    if html and os.path.lexists(html) and not ownership.is_ours(html, like="report.html"):
        ownership.refuse([html], "or give --html another name")
    read = cache(stored.read)
    (before, first), (after, second) = ((read(path), name) for path, name in map(_side, (old, new)))
    pair = None
    if first or second or (len(before.targets) == len(after.targets) == 1):
        pair = _target(before, first, second, old), _target(after, second, first, new)
    if before.bench and after.bench:
        bench = replace(after.bench, slowdowns=[], notes=[])
        if pair:
            slowdowns.compare(before.bench, bench, *pair, old)
        else:
            slowdowns.with_baseline(before.bench, bench)
        lines = timings.slowdowns_markdown(bench) if markdown else [timings.closing(bench)]
        print(*lines, sep="\n")
        after, worse = replace(after, bench=bench), bool(bench.slowdowns)
    else:
        found = compare(before, after, (old, new), pair)
        shown = None if everything else CALLS_SHOWN
        print(
            differences.markdown(found) if markdown else differences.plain(found, shown, everything)
        )
        after, worse = (
            replace(after, comparison=found),
            bool(found.of("new_failure") + found.of("lost")),
        )
    if html:
        try:
            files.write(html, report_html(after))
        except OSError as error:
            raise UserError(f"cannot write {html}: {error.strerror}") from None
    return not worse


def _side(text: str) -> tuple[Path, str | None]:
    """`PATH`, `PATH:TARGET`, or a `TARGET` of the run in `results`."""
    path, _, target = text.rpartition(":")
    if Path(text).exists():
        return _run_folder(Path(text)), None
    if path and Path(path).exists():
        return _run_folder(Path(path)), target
    if Path(text).name != text or path or not Path("results", stored.RUN).exists():
        raise UserError(f"there is no folder {path or text}")
    return Path("results"), text


def _run_folder(path: Path) -> Path:
    """An output folder in which only `bench` or `release` has run stands for that."""
    folder = stored.folder_of(path)
    places = [
        folder,
        folder / "release",
        *([found.parent] if (found := benches.find(folder)) else []),
    ]
    return next((one for one in places if (one / stored.RUN).exists()), folder)


def _target(run: Run, own: str | None, other: str | None, side: str) -> str:
    names = [target.name for target in run.targets]
    name = own or (names[0] if len(names) == 1 else other)
    if name not in names:
        raise UserError(f"{side} is no folder, and {unknown('target', name, names)}")
    if run.bench and name not in run.bench.hardware:
        raise UserError(f"{name} did not run in {side}")
    return str(name)
