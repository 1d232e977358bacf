"""`opgate replay`: one case, in detail."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

import numpy as np

from opgate import catalog, dtypes
from opgate.catalog.case import Case, format_shape
from opgate.config.plan import Plan, Target
from opgate.dtypes import Array
from opgate.errors import UserError, unknown
from opgate.library.model import KnownIssue
from opgate.pipeline import direct
from opgate.report.merge import replay_flags
from opgate.report.reproducer import standalone
from opgate.report.terminal import describe
from opgate.verify.messages import Death, Reply
from opgate.verify.runner import Runner
from opgate.verify.session import Session
from opgate.verify.trial import Trial


def replay(plan: Plan, name: str, text: str, call: str | None, reproducer: Path | None) -> bool:
    """Print the outcome through each call, and say whether none is a failure."""
    if name not in plan.targets:
        raise UserError(unknown("target", name, plan.targets))
    op, item = _item(plan.targets[name], text)
    calls = [binding.name for binding in plan.targets[name].library.bindings.get(op, ())]
    if not calls:
        raise UserError(f"the target {name} has no binding for {op}")
    if call and call not in calls:
        raise UserError(unknown(f"call of {op}", call, calls))
    target = direct.ready(plan, name, lambda doing: print(f"{doing}...", file=sys.stderr))
    seen: dict[tuple[str, str], tuple[Trial, Reply | Death]] = {}

    def observe(trial: Trial, answer: Reply | Death) -> None:
        seen[trial.binding.name, trial.mode] = trial, answer

    with Session(plan, target) as session:
        runner = Runner(session, op, call)
        runner.observe = observe
        if isinstance(item, KnownIssue) and item.entry not in [one.entry for one in runner.issues]:
            raise UserError(f"the known issue {item.entry.id} does not apply to {name}")
        records = list(runner.run([item]))
    if not records:
        raise UserError(f"no such call of {op} on {name} is bound for that dtype")
    for record in records:
        print(describe(record, replay_flags(plan), stderr_lines=100))
        if record.error_ratio:
            print(f"  largest error / bound: {record.error_ratio}")
        if ran := seen.get((record.call, record.mode)):
            print(indent("\n".join(_details(*ran)), "  "), end="\n\n")
    if reproducer:
        called = [one for one in records if (one.call, one.mode) in seen]
        if not called:
            raise UserError("the library was not called, so there is nothing to reproduce")
        record = min(called, key=lambda one: (not one.bad, one.status != "known"))
        source = standalone(target, session.probed.facts, record, *seen[record.call, record.mode])
        try:
            with reproducer.open("x", encoding="utf-8") as file:
                file.write(source)
        except OSError as error:
            raise UserError(f"cannot write {reproducer}: {error.strerror}") from None
        print(f"wrote {reproducer}, for {record.call} ({record.mode})")
    return not any(record.bad for record in records)


def _item(target: Target, text: str) -> tuple[str, Case | KnownIssue]:
    if witness := re.fullmatch(r"(\w+)\[witness=(.*)\]", text.strip()):
        op = catalog.operator(witness[1])
        issues = {one.entry.id: one for one in target.library.issues if one.op == op.name}
        if witness[2] not in issues:
            raise UserError(unknown(f"known issue of {op.name}", witness[2], issues))
        return op.name, issues[witness[2]]
    return (case := catalog.case(text)).op, case


def _details(trial: Trial, answer: Reply | Death) -> Iterator[str]:
    subject, op = trial.subject, trial.subject.op
    yield f"code ({trial.binding.file}:{trial.binding.line}):"
    yield indent(trial.binding.bodies[subject.variables], "  ")
    yield from (f"{name} = {value!r}" for name, value in op.attrs(subject.attrs).items())
    yield from map(_tensor, op.input_names(len(subject.inputs)), subject.inputs)
    if back := trial.backward:
        names = [*(f"grad_{name} before" for name in op.input_names(len(back.buffers)))]
        names += [f"cotangent of {name}" for name in op.outputs]
        given = zip(names, [*back.buffers, *back.cotangents], strict=True)
        yield from (_tensor(name, x) for name, x in given if x is not None)
    piece, _ = next(trial.pieces())
    part = "" if piece.span == slice(None) else " (its first piece)"
    part = " (one right answer of many)" if trial.by_properties else part
    for place, (name, expected) in enumerate(zip(trial.names, piece.expected, strict=True)):
        if isinstance(answer, Reply) and place < len(answer.outputs):
            yield _tensor(f"{name}, got", answer.outputs[place])
        yield _tensor(f"{name}, want{part}", expected.value)
        if expected.bound is not None:
            yield _tensor(f"{name}, bound{part}", np.asarray(expected.bound), precision=2)


def _tensor(label: str, x: Array, precision: int | None = None) -> str:
    values = np.array2string(x, 96, precision or 17, separator=", ", threshold=64)
    return f"{label}: {dtypes.name_of(x)} {format_shape(x.shape)}\n{indent(values, '  ')}"
