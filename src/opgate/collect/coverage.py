"""How much of a library's own list of operators a run has checked."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from opgate.library.model import Library
from opgate.results.grouping import group
from opgate.results.record import Record
from opgate.results.run import Covered

_COLUMNS = ("listed", "verified", "gradient", "skipped", "excluded", "unbound", "not_selected")


def coverage(inventory: str, library: Library, records: Sequence[Record]) -> list[Covered]:
    """`inventory` has a line for each operator, with its aliases."""
    by_call = group(records, lambda record: record.call)
    bound = {binding.name for bindings in library.bindings.values() for binding in bindings}

    def covered(names: list[str]) -> Covered:
        own = [record for name in names for record in by_call.get(name, ())]
        # A call that only ever crashed or raised has not been held against a reference.
        if judged := {record.check for record in own if _was_compared(record)}:
            return Covered(names, "verified", "gradient" in judged)
        if own:
            return Covered(names, "skipped", reason=own[0].message.strip().partition("\n")[0])
        if bound & set(names):
            return Covered(names, "not_selected")
        reason = next((library.excluded[name] for name in names if name in library.excluded), "")
        return Covered(names, "excluded" if reason else "unbound", reason=reason)

    return [covered(line.split()) for line in inventory.splitlines()]


def _was_compared(record: Record) -> bool:
    if record.check in ("refusal", "survival"):
        return False
    return record.status == "passed" or record.kind in ("value", "nonfinite", "dtype", "shape")


def counts(entries: Sequence[Covered]) -> dict[str, dict[str, int]]:
    """By namespace, which is the first two parts of a dotted name."""
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        namespace = ".".join(entry.names[0].split(".")[:-1][:2]) or "all"
        found[namespace].update(["listed", entry.state, *["gradient"] * entry.gradient])
    return {name: {column: own[column] for column in _COLUMNS} for name, own in found.items()}
