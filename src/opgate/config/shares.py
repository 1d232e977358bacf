"""Leaving a run only some of each target's operators: its shard, or what failed elsewhere."""

from dataclasses import replace
from pathlib import Path

from opgate.config.plan import Plan
from opgate.errors import unknown
from opgate.results import stored


def sharded(plan: Plan, number: int, count: int) -> Plan:
    """Operators are dealt out in the catalog's order, so like ones go to different shards."""
    share = {name: plan.ops_for(one)[number - 1 :: count] for name, one in plan.targets.items()}
    if not any(share[name] for name in plan.only):
        raise ValueError(f"there are fewer than {number} operators to share out; use fewer shards")
    shard = f"{number}/{count}"
    return replace(plan, share=share, shard=shard, selection=[*plan.selection, f"shard={shard}"])


def failed_in(plan: Plan, path: str) -> Plan:
    """A target that could not run there is owed all that it should have run."""
    run, share = stored.read(Path(path).expanduser()), dict[str, list[str]]()
    for result in run.targets:
        failed = {record.op for record in result.records.census if record.bad}
        if result.state == "not_run" and result.required:
            failed = set(run.origin.share[result.name])
        if failed and result.name not in plan.targets:
            raise ValueError(
                f"a target failed there: {unknown('target', result.name, plan.targets)}"
            )
        if failed and result.name in plan.only:
            share[result.name] = [
                op for op in plan.ops_for(plan.targets[result.name]) if op in failed
            ]
    if not (only := [name for name in plan.only if share.get(name)]):
        raise ValueError(
            f"nothing that is selected here failed in {path}, so there is nothing to run"
        )
    earlier, selection = (
        stored.folder_of(Path(path).expanduser()).resolve(),
        [*plan.selection, f"from={path}"],
    )
    return replace(plan, only=only, share=share, earlier=earlier, selection=selection)
