"""A target's results in `store/`, one for each operator, and whether each still holds."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.results import store
from opgate.results.grouping import group
from opgate.results.record import Record
from opgate.results.records import Pair
from opgate.verify import dependencies, fingerprints
from opgate.verify.fingerprints import Fingerprints


def result_path(plan: Plan, target: Target, op: str) -> Path:
    """Another tier or a few dtypes keep their results apart, and so discard no others."""
    slot = [*[plan.tier] * (plan.tier != "quick"), *(plan.dtypes or ())]
    return Layout(plan.outdir).result(target.name, op, "+".join(slot))


class StoredResults:
    """It looks at each file that was read only once, so make a new one to look again."""

    def __init__(
        self, plan: Plan, target: Target, marks: Fingerprints | None = None, resuming: bool = False
    ) -> None:
        """A run that is `resuming` takes its user's word for what cannot be proven unchanged."""
        self._resuming = resuming
        self._plan, self._target, self._layout = plan, target, Layout(plan.outdir)
        self.fingerprints = marks or Fingerprints(plan, target)
        self._still_read = cache(self._reads)

    def is_current(self, op: str, probed: Receipt, rerun_failed: bool) -> bool:
        path = result_path(self._plan, self._target, op)
        found = store.header(path, self.fingerprints.pair(op, probed))
        if not found or found.interrupted or (rerun_failed and found.bad):
            return False
        if found.unproven and not self._resuming:
            return False
        failed = {one.key for records, _ in self.faults(op, probed) for one in records}
        records = store.read(path, found.fingerprint) if failed else None
        outdated = any(one.key in failed and not one.bad for one in records or ())
        return not outdated and self._holds(path, found) is not None

    def failed_last_time(self, op: str) -> bool:
        """And by itself. A failure that an earlier call caused shows only in the usual order."""
        found = store.peek(result_path(self._plan, self._target, op))
        return bool(found and found.bad and not found.calls)

    def open(self, op: str, probed: Receipt, records: Sequence[Record] = ()) -> Pair | None:
        """A result that is known to be current. Passing its new `records` spares parsing them."""
        path, mark = result_path(self._plan, self._target, op), self.fingerprints.pair(op, probed)
        return store.open_lazily(path, mark, self._layout.derived(path), records)

    def faults(self, op: str, probed: Receipt) -> Iterator[tuple[list[Record], dict[str, str]]]:
        """The failures that stand, with their reads, from runs of any tier or selection."""
        for path in self._paths(op):
            header = store.peek(path)
            if header and header.bad and header.subject == self.fingerprints.subject(op, probed):
                reads, records = self._holds(path, header), store.read(path, header.fingerprint)
                if reads is not None and records:
                    yield [one for one in records if one.is_fault], reads

    def _holds(self, path: Path, header: store.Header) -> dict[str, str] | None:
        """What the result's workers read, if all of that is as it was."""
        if header.calls and header.calls != fingerprints.of_calls(self._target.library):
            return None
        return self._still_read(path.parent, header.reads)

    def _paths(self, op: str) -> Iterator[Path]:
        for folder, names in self._listed:
            yield from (folder / name for name in names.get(op, ()))

    @cached_property
    def _listed(self) -> list[tuple[Path, dict[str, list[str]]]]:
        home = self._plan.home
        outdirs = filter(None, [home, Layout(home).candidate, self._plan.earlier])
        folders = (Layout(outdir).store / self._target.name for outdir in outdirs)
        return [(folder, _names_in(folder)) for folder in folders]

    def _reads(self, folder: Path, digest: str) -> dict[str, str] | None:
        encoded = store.read_reads(folder, digest)
        return dependencies.places(self._plan).unchanged(encoded) if encoded else None


def _names_in(folder: Path) -> dict[str, list[str]]:
    """By operator."""
    with suppress(OSError):
        names = sorted(os.listdir(folder))  # noqa: PTH208
        return group(names, lambda name: name.partition(".")[0].partition("@")[0])
    return {}
