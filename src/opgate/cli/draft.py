"""`opgate draft`: known-issue entries for the last run's failures, all but their reasons."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from opgate.config.plan import Plan, Target
from opgate.documents.fields import FORMAT
from opgate.draft.entries import Draft, Drafter
from opgate.errors import UserError, unknown
from opgate.files import shown
from opgate.results import stored
from opgate.results.grouping import group
from opgate.results.run import Run, TargetResult
from opgate.stages import prepare
from opgate.stages.events import on_stderr
from opgate.text import one_line, plural
from opgate.verify.runner import Runner
from opgate.worker.session import Session

_HEAD = f"""\
# Drafted by `opgate draft`. For each entry, first make sure that the library is at fault, and not
# its binding. Then give the reason, and narrow the conditions to the cause.
format: {FORMAT}
issues:
"""


def draft(plan: Plan, name: str | None, output: Path | None) -> None:
    run = stored.read(plan.outdir)
    if run.seed != plan.seed:
        raise UserError(f"the run in {shown(plan.outdir)} had the seed {run.seed}; give that seed")
    result = _failing(run, name)
    target = prepare.ready(plan, result.name, on_stderr)
    folder = target.library.folder / "known_issues"
    output = output or next(p for n in count(1) if not (p := folder / f"draft-{n}.yaml").exists())
    if os.path.lexists(output):
        raise UserError(f"cannot write {output}: it exists")
    with Session(plan, target) as session:
        drafts = list(_drafts(session, result))
    for one in (one for one in drafts if not one.entry):
        print(one_line(" ".join(one.notes)), file=sys.stderr)
    if not (made := [one for one in drafts if one.entry]):
        raise UserError(f"no failure on {target.name} could be drafted")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(_HEAD + "\n".join(_texts(made, run, target)), "utf-8")
    except OSError as error:
        raise UserError(f"cannot write {output}: {error.strerror}; give --output") from None
    print(f"wrote {plural(len(made), 'draft')} to {shown(output)}. Each needs a `reason`.")


def _failing(run: Run, name: str | None) -> TargetResult:
    targets = {target.name: target for target in run.targets}
    if name and name not in targets:
        raise UserError(unknown("target", name, targets))
    failing = [one for one in targets.values() if any(r.bad and r.ran for r in one.records.census)]
    if not (failing := [one for one in failing if name in (None, one.name)]):
        raise UserError("no case failed in the last run, so there is nothing to draft")
    if failing[1:]:
        raise UserError(
            f"name one of the targets that failed: {', '.join(one.name for one in failing)}"
        )
    return failing[0]


def _drafts(session: Session, result: TargetResult) -> Iterator[Draft]:
    for op, records in group(result.records, lambda record: record.op).items():
        if any(record.bad for record in records) and op in session.target.library.bindings:
            cases = {}
            for name in {record.case for record in records}:
                with suppress(UserError):  # a witness, or a record that stands for many cases
                    cases[name] = session.target.library.catalog.case(name)
            drafter = Drafter(
                Runner(session, op),
                {k: v for k, v in cases.items() if k not in session.target.operator(op).large},
            )
            for own in group(records, lambda record: record.call).values():
                if any(binding.name == own[0].call for binding, _ in drafter.runner.call_modes):
                    yield from drafter.drafts(own)


def _texts(drafts: list[Draft], run: Run, target: Target) -> Iterator[str]:
    taken = {issue.entry.id for issue in target.library.issues}
    for one in drafts:
        assert one.entry
        stem = re.sub(r"[^\w.]+", "-", f"{one.entry['calls']}-{one.entry['kind']}")
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        taken.add(name := next(name for name in names if name not in taken))
        entry = {**one.entry, "id": name}
        witness = entry.pop("witness")
        entry |= _only_there(run, target, entry)
        text = yaml.safe_dump([entry], sort_keys=False, width=1000) + "  reason:\n"
        flow = yaml.safe_dump(witness, sort_keys=False, default_flow_style=True, width=88)
        comments = "".join(f"# {one_line(note)}\n" for note in one.notes)
        yield indent(f"{comments}{text}  witness: {indent(flow, '    ').lstrip()}", "  ")


def _only_there(run: Run, target: Target, entry: dict[str, Any]) -> dict[str, str]:
    """An issue is stale on a target where its witness passes, so it must leave those out."""

    def is_right(other: TargetResult) -> bool:
        own = [one for one in other.records if (one.op, one.call) == (entry["ops"], entry["calls"])]
        return (
            other.library == target.library.name and bool(own) and not any(one.bad for one in own)
        )

    right = [
        run.origin.config["targets"][one.name] | one.facts for one in run.targets if is_right(one)
    ]
    own = next(one for one in run.targets if one.name == target.name)
    found = {}
    if any(one["device"][:3] != target.device[:3] for one in right):
        found["device"] = target.device[:3]
    if any(one.get("version") != own.facts.get("version") for one in right):
        found["versions"] = f"=={own.facts.get('version')}"
    tests = [f'variant == "{target.variant}"'] * any(
        one.get("variant", "default") != target.variant for one in right
    )
    builds = [run.origin.config["builds"][one["build"]] for one in right if one["build"]]
    if target.build and any(one["toolchain"] != target.build.toolchain_name for one in builds):
        tests.append(f"toolchain == {target.build.toolchain_name!r}")
    return found | ({"target": " and ".join(tests)} if tests else {})
