"""The unit of kept work: one operator on one target, and when its result still holds."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from opgate.build.receipt import Receipt
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.results import store
from opgate.results.record import Record
from opgate.results.records import Pair
from opgate.verify import dependencies, fingerprints, planned
from opgate.verify.standing import standing
from opgate.worker.session import Session


def result_path(plan: Plan, target: Target, op: str) -> Path:
    """Another tier or a few dtypes keep their results apart, and so discard no others."""
    slot = [*[plan.tier] * (plan.tier != "quick"), *(plan.dtypes or ())]
    return Layout(plan.outdir).result(target.name, op, "+".join(slot))


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return sorted(os.listdir(folder))  # noqa: PTH208
    return []


class _Stored:
    """A target's results on disk, as they bear on this run."""

    def __init__(self, plan: Plan, target: Target) -> None:
        self.plan, self.target = plan, target
        self._still_read, self._names = cache(self._reads), cache(_names_in)

    def holds(self, path: Path, header: store.Header) -> dict[str, str] | None:
        """What the result's workers read, if all of that is as it was."""
        if header.calls and header.calls != fingerprints.of_calls(self.target.library):
            return None
        return self._still_read(path.parent, header.reads)

    def faults(self, op: str, subject: str) -> Iterator[tuple[list[Record], dict[str, str]]]:
        """The failures that stand, with their reads, from runs of any tier or selection."""
        for path in self._paths(op):
            header = store.peek(path)
            if header and header.bad and header.subject == subject:
                reads, records = self.holds(path, header), store.read(path, header.fingerprint)
                if reads is not None and records:
                    yield [one for one in records if one.is_fault], reads

    def _paths(self, op: str) -> Iterator[Path]:
        home, starts = self.plan.home, (f"{op}.", f"{op}@")
        for outdir in filter(None, [home, Layout(home).candidate, self.plan.earlier]):
            folder = Layout(outdir).store / self.target.name
            yield from (folder / name for name in self._names(folder) if name.startswith(starts))

    def _reads(self, folder: Path, digest: str) -> dict[str, str] | None:
        encoded = store.read_reads(folder, digest)
        return dependencies.places(self.plan).unchanged(encoded) if encoded else None


def due(
    plan: Plan, target: Target, ops: Iterable[str], rerun_failed: bool, force: bool
) -> list[str]:
    """The operators that have no current result, or one that is to be tried again."""
    probed, stored = Receipt.read(Layout(plan.outdir).target(target.name)), _Stored(plan, target)
    if probed.state != "built":
        return []

    def is_current(op: str) -> bool:
        path, subject = (
            result_path(plan, target, op),
            fingerprints.of_subject(plan, target, probed, op),
        )
        found = store.header(path, fingerprints.of_pair(plan, op, subject))
        if not found or found.interrupted or found.unproven or (rerun_failed and found.bad):
            return False
        failed = {one.key for records, _ in stored.faults(op, subject) for one in records}
        own = store.read(path, found.fingerprint) if failed else None
        outdated = any(one.key in failed and not one.bad for one in own or ())
        return not outdated and stored.holds(path, found) is not None

    return [op for op in ops if force or not is_current(op)]


def kept(
    plan: Plan, target: Target, probed: Receipt, op: str, records: Sequence[Record] = ()
) -> Pair | None:
    """The result of a pair that is not due. Passing its new `records` spares parsing them."""
    path, subject = result_path(plan, target, op), fingerprints.of_subject(plan, target, probed, op)
    mark = fingerprints.of_pair(plan, op, subject)
    return store.kept(path, mark, Layout(plan.outdir).derived(path), records)


def verify(session: Session, op: str) -> list[Record]:
    """Run the pair, and keep its records. The session must have a trace."""
    plan, target, trace = session.plan, session.target, session.trace
    assert trace
    subject = fingerprints.of_subject(plan, target, session.probed, op)
    mark, earlier = (
        fingerprints.of_pair(plan, op, subject),
        list(_Stored(plan, target).faults(op, subject)),
    )
    records = standing(planned.records(session, op), [f for own, _ in earlier for f in own])
    reads = dependencies.of_workers(plan, target, trace)
    for _, then in earlier:
        reads.found = {k: v for k, v in then.items() if k not in reads.rewritten} | reads.found
    store.write(
        result_path(plan, target, op),
        mark,
        records,
        dependencies.encoded(plan, target, reads),
        subject=subject,
        unproven=reads.blind or "it writes files that it reads" * bool(reads.rewritten),
        calls=fingerprints.of_calls(target.library) if any(one.flaky for one in records) else "",
    )
    return records
