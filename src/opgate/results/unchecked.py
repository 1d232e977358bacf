"""The operators that a target was to run, and of which no case was checked."""

from collections.abc import Sequence

from opgate.results.records import RecordGroup
from opgate.results.run import Run, TargetResult

NO_CASE = "this run has no case of it"


def not_checked(run: Run, target: TargetResult) -> dict[str, str]:
    """Each with its reason. One that fails the run for that is among the errors instead."""
    if target.state != "ran":
        return {}
    pairs, found = target.records.pairs, {}
    for op in run.origin.share.get(target.name, ()):
        census = pairs[op].census if op in pairs else []
        if blunt := _only_blunt(census):
            found[op] = blunt.message
        elif all(one.status == "skipped" for one in census):
            most = max(census, key=lambda one: (one.kind == "absent", one.covers), default=None)
            found[op] = most.message.strip().partition("\n")[0] if most else NO_CASE
    return found


def has_verdict(census: Sequence[RecordGroup]) -> bool:
    """Whether an operator's records say anything about its values."""
    return any(one.ran for one in census) and not _only_blunt(census)


def _only_blunt(census: Sequence[RecordGroup]) -> RecordGroup | None:
    """A case that passed with no resolution, such as an empty one, makes up for no blunt one."""
    if any(
        one.bad or one.status == "known" or (one.ran and one.resolution is not None)
        for one in census
    ):
        return None
    return next((one for one in census if one.kind == "blunt"), None)


def cases_with(status: str, target: TargetResult) -> int:
    return sum(one.covers for one in target.records.census if one.status == status)
