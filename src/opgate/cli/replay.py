"""`opgate replay`: one case, in detail."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np

from opgate import dtypes
from opgate.cases import sizes
from opgate.checks.check import Check
from opgate.collect.run import replay_flags
from opgate.config.plan import Plan, Target
from opgate.dtypes import Array
from opgate.errors import UserError, unknown
from opgate.files import shown
from opgate.library import regressions
from opgate.library.model import KnownIssue, Regression
from opgate.report.reproducer import standalone
from opgate.report.terminal import describe
from opgate.results.record import Record
from opgate.spec.case import format_shape
from opgate.spec.program import Program
from opgate.stages import prepare
from opgate.stages.events import on_stderr
from opgate.text import resolution_words
from opgate.verify.chain import Chain
from opgate.worker.protocol import Death, Reply
from opgate.worker.session import Session

Item = Program | KnownIssue | Regression


class Extras(NamedTuple):
    reproducer: Path | None = None
    keep: bool = False
    save: Path | None = None
    wrapper: Sequence[str] = ()


def replay(plan: Plan, name: str, text: str, call: str | None, extras: Extras) -> bool:
    """Print the outcome through each call, and say whether none is a failure."""
    reproducer, keep, save, wrapper = extras
    if name not in plan.targets:
        raise UserError(unknown("target", name, plan.targets))
    library = plan.targets[name].library
    ops, item = _item(plan.targets[name], text)
    for op in (one for one in ops if one not in library.bindings):
        raise UserError(f"the target {name} has no binding for {op}")
    calls = [binding.name for binding in library.bindings[ops[-1]]]
    if call and call not in calls:
        raise UserError(unknown(f"call of {ops[-1]}", call, calls))
    if any(extras) and text.strip() in library.catalog.operator(ops[-1]).large:
        raise UserError(
            "a case of the `large` tier is streamed, so it can only be replayed as it is"
        )
    for path in (one for one in (reproducer, save) if one and one.exists()):
        raise UserError(f"cannot write {path}: it exists")
    if wrapper and not shutil.which(wrapper[0]):
        raise UserError(f"--wrapper: {wrapper[0]} was not found")
    if keep and not isinstance(item, Program):
        raise UserError("the library's folder already has this case")
    target = prepare.ready(plan, name, on_stderr)
    with Session(plan, target) as session:
        chain, session.wrapper = Chain(session, call), wrapper
        records, seen = _run(chain, item), chain.seen
    if not records:
        raise UserError(f"no such call of {ops[-1]} on {name} is bound for that dtype")
    for record in records:
        print(describe(record, replay_flags(plan), stderr_lines=100))
        if record.error_ratio:
            print(f"  largest error / bound: {record.error_ratio}")
        if record.resolution is not None:
            print(f"  resolution: {resolution_words(record.resolution)}")
        if record.ran and (ran := seen.get((record.call, record.mode))):
            print(indent("\n".join(_details(*ran)), "  "), end="\n\n")
    called = [one for one in records if one.ran and (one.call, one.mode) in seen]
    record = min(called or records, key=lambda one: (not one.bad, one.status != "known"))
    if (reproducer or keep or save) and not called:
        raise UserError(
            "the library was not called, so there is nothing to reproduce, save or keep"
        )
    if save:
        names = _save(save, *seen[record.call, record.mode])
        print(f"wrote {save}, for {record.call}: {', '.join(names)}")
    if reproducer:
        source = standalone(target, session.probed.facts, record, *seen[record.call, record.mode])
        try:
            with reproducer.open("x", encoding="utf-8") as file:
                file.write(source)
        except OSError as error:
            raise UserError(f"cannot write {reproducer}: {error.strerror}") from None
        print(f"wrote {reproducer}, for {record.call} ({record.mode})")
    if keep and isinstance(item, Program):
        print(f"kept in {shown(regressions.keep(library, item, plan.seed))}")
    return not any(record.bad for record in records)


def _run(chain: Chain, item: Item) -> list[Record]:
    if not isinstance(item, KnownIssue):
        return list(chain.run(item) if isinstance(item, Program) else chain.regression(item))
    if item.entry not in [one.entry for one in chain.runner(item.op).issues]:
        name = chain.session.target.name
        raise UserError(f"the known issue {item.entry.id} does not apply to {name}")
    return list(chain.witness(item))


def _item(target: Target, text: str) -> tuple[list[str], Item]:
    """What the id names, and its operators."""
    catalog = target.library.catalog
    if not (named := re.fullmatch(r"(\w+)\[(witness|regression)=(.*)\]", text.strip())):
        program = catalog.program(text)
        for step in (one for one in program.steps if one.id not in catalog.operator(one.op).large):
            sizes.check_case(catalog.operator(step.op), step)
        return [step.op for step in program.steps], program
    op, library = catalog.operator(named[1]).name, target.library
    named_items: dict[str, Item] = {one.name: one for one in library.regressions if one.op == op}
    if witness := named[2] == "witness":
        named_items = {one.entry.id: one for one in library.issues if one.op == op}
    if named[3] not in named_items:
        what = "known issue" if witness else "regression case"
        raise UserError(unknown(f"{what} of {op}", named[3], named_items))
    return [op], named_items[named[3]]


def _save(path: Path, check: Check, answer: Reply | Death) -> list[str]:
    """Write the tensors as NumPy's `.npz`, and return their names."""
    op, inputs = check.data.op, check.inputs
    names = op.input_names(len(inputs))
    names = [f"{one}{n}" if names.count(one) > 1 else one for n, one in enumerate(names)]
    found: dict[str, Any] = dict(zip(names, inputs, strict=True))
    found |= {f"{name}_packed": x for name, x in check.stored_inputs.items()}
    if back := check.backward:
        found |= {f"grad_{name}_before": x for name, x in zip(names, back.buffers, strict=True)}
        found |= {
            f"{name}_cotangent": x for name, x in zip(op.outputs, back.cotangents, strict=True)
        }
    if isinstance(answer, Reply):
        found |= {f"{name}_got": x for name, x in zip(check.names, answer.outputs, strict=False)}
    for place, name in enumerate(check.names if check.compares else ()):
        found[f"{name}_want"], found[f"{name}_bound"] = check.whole(place)
    # NumPy alone cannot read every float, and float32 holds those exactly.
    arrays = {
        name: x.astype(np.float32) if dtypes.name_of(x) in dtypes.NOT_IN_NUMPY else x
        for name, x in found.items()
        if x is not None
    }
    try:
        with path.open("xb") as stream:
            np.savez(stream, **arrays)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    return list(arrays)


def _details(check: Check, answer: Reply | Death) -> Iterator[str]:
    data, op = check.data, check.data.op
    yield f"code ({check.binding.file}:{check.binding.line}):"
    yield indent(check.binding.bodies[data.variables], "  ")
    if check.backward and (body := check.binding.backward_bodies.get(data.variables)):
        yield f"backward ({check.binding.file}:{check.binding.backward_line}):"
        yield indent(body, "  ")
    yield from (f"{name} = {value!r}" for name, value in check.attrs.items())
    yield from map(_tensor, op.input_names(len(data.inputs)), check.inputs)
    if not check.compares:
        if check.invalidity:
            yield f"the call must raise, since {check.invalidity}"
        if isinstance(answer, Reply) and answer.status == "raises":
            yield f"it raised {answer.message}"
        return
    if back := check.backward:
        names = [*(f"grad_{name} before" for name in op.input_names(len(back.buffers)))]
        names += [f"cotangent of {name}" for name in op.outputs]
        given = zip(names, [*back.buffers, *back.cotangents], strict=True)
        yield from (_tensor(name, x) for name, x in given if x is not None)
    piece, _ = next(check.pieces())
    part = "" if piece.span == slice(None) else " (its first piece)"
    part = " (one right answer of many)" if not check.has_one_answer else part
    for place, (name, expected) in enumerate(zip(check.names, piece.expected, strict=True)):
        if isinstance(answer, Reply) and place < len(answer.outputs):
            yield _tensor(f"{name}, got", answer.outputs[place])
        yield _tensor(f"{name}, want{part}", expected.value)
        if expected.bound is not None:
            yield _tensor(f"{name}, bound{part}", np.asarray(expected.bound), precision=2)


def _tensor(label: str, x: Array, precision: int | None = None) -> str:
    values = np.array2string(x, 96, precision or 17, separator=", ", threshold=64)
    return f"{label}: {dtypes.name_of(x)} {format_shape(x.shape)}\n{indent(values, '  ')}"
