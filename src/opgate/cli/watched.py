"""The files whose change could change a verdict, for `--watch`."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from opgate import files
from opgate.build.receipt import Receipt
from opgate.cli.snakemake import settings_in
from opgate.cli.sources import sources_for
from opgate.collect.origin import source_folders
from opgate.config.layout import Layout
from opgate.config.load import load
from opgate.config.overlooked import USUAL
from opgate.config.plan import Plan
from opgate.errors import UserError
from opgate.results import store
from opgate.tracking import audit
from opgate.verify import dependencies, probe

_WRITTEN_BY_HAND = (".yaml", ".yml", ".py", ".j2", ".h", ".hpp", ".cmake")


def keys(words: Sequence[str]) -> tuple[list[str], bool]:
    """As those of `Reads`, and whether they are all. This loads the user's code."""
    given, _ = settings_in(list(words))
    found = [f"open:{Path(name).absolute()}" for name in given.configfile or [USUAL]]
    try:
        plan = load(sources_for(given.configfile, given.config))
    except UserError:
        return [*found, *_described_in(Path.cwd())], False
    for folder in (*source_folders(plan).values(), *filter(None, [plan.templates])):
        found += _described_in(folder)
    found += [*audit.touched, *_read(plan)]
    ours = (f"{plan.outdir / 'work'}{os.sep}", "/proc/", "/sys/", "/dev/")
    paths = {key: key.partition(":")[2] for key in found if not key.startswith("program:")}
    return [key for key, path in paths.items() if not path.startswith(ours)], True


def _described_in(folder: Path) -> Iterator[str]:
    """What opgate itself may read there, and the folders in which there may be more of that."""
    for name in files.tree_digests(folder, digest=str):
        if name.endswith(_WRITTEN_BY_HAND):
            yield from (f"open:{folder / name}", f"list:{(folder / name).parent}")


def _read(plan: Plan) -> Iterator[str]:
    """What the last builds and workers read, and did not write themselves."""
    layout, places = Layout(plan.outdir), dependencies.places(plan)
    for target in (plan.targets[name] for name in plan.only):
        receipts = [made for _, made in probe.prerequisites(plan, target)]
        for made in (*receipts, Receipt.read(layout.target(target.name))):
            yield from made.reads.found
        folder = layout.store / target.name
        headers = filter(None, map(store.peek, folder.glob("*.jsonl")))
        for encoded in filter(
            None, (store.read_reads(folder, one) for one in {h.reads for h in headers})
        ):
            yield from map(places.local, json.loads(encoded)["reads"])
