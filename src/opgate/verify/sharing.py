"""Sharing references among the targets of a run, so that each is computed once."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress

from filelock import FileLock, Timeout

from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.oracle.cache import Folder, ReferenceCache, key_of
from opgate.render import cases
from opgate.verify.fingerprints import Fingerprints

# How long to wait for another job's references. Its library may hang, or be slow.
_PATIENCE_SECONDS = 120


def folder(plan: Plan, since: float) -> Folder:
    return Folder(Layout(plan.outdir).references, plan.outdir, plan.cache_mb << 20, since)


class Turns:
    """For one job of a target. `since` is the start of the run."""

    def __init__(self, plan: Plan, target: Target, marks: Fingerprints, since: float) -> None:
        self._plan, self._target, self._marks = plan, target, marks
        self._folder = folder(plan, since)
        self.is_made = False  # whether some job has been through the latest operator's cases

    def of(self, ops: Iterable[str], waits: bool = True) -> Iterator[tuple[str, ReferenceCache]]:
        """Each operator with its cache.

        One whose references another job is making comes last or, unless this `waits`, not at all.
        """
        if not self._plan.cache_mb:
            yield from ((op, ReferenceCache()) for op in ops)
            return
        left = deque((op, 0) for op in ops)
        while left:
            op, patience = left.popleft()
            with ExitStack() as held:
                if not self._claim(op, patience, held) and not patience:
                    left += [(op, _PATIENCE_SECONDS)] * waits
                    continue
                own = self._target.library.catalog.source_of(op) is not None
                with ReferenceCache(self._folder, self._marks.references(op), own) as cache:
                    # Once these cases have all been seen, nothing is gained by taking turns.
                    seen = key_of(b"seen", self._marks.choosing(op).encode())
                    self.is_made = seen in cache
                    if self.is_made:
                        held.close()
                    yield op, cache
                    cache.kept(seen, bool)

    def _claim(self, op: str, seconds: int, held: ExitStack) -> bool:
        """The lock only saves work, so where none can be had the job goes on without."""
        path = Layout(self._plan.outdir).turns / cases.list_name(self._target, op)
        with suppress(NotImplementedError, OSError):
            try:
                held.enter_context(FileLock(path, seconds))
            except Timeout:
                return False
        return True
