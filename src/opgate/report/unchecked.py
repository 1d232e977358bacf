"""The operators that a target was to run, and of which no case ran."""

from opgate.results.run import Run, TargetResult

_NO_CASE = "this run has no case of it"


def not_checked(run: Run, target: TargetResult) -> dict[str, str]:
    """Each with its reason. One that fails the run for that is among the errors instead."""
    if target.state != "ran":
        return {}
    pairs, found = target.records.pairs, {}
    for op in run.origin.share.get(target.name, ()):
        census = pairs[op].census if op in pairs else []
        if all(one.status == "skipped" for one in census):
            most = max(census, key=lambda one: (one.kind == "absent", one.covers), default=None)
            found[op] = most.message.strip().partition("\n")[0] if most else _NO_CASE
    return found


def cases_with(status: str, target: TargetResult) -> int:
    return sum(one.covers for one in target.records.census if one.status == status)
