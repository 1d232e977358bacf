"""The three checks that a mutant faces. Each returns what killed it, or None."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from opgate import dtypes
from opgate.cases import matrix
from opgate.checks.case_data import CaseData
from opgate.checks.kinds import check_for
from opgate.data.draw import Draw
from opgate.dtypes import FLOATS
from opgate.fuzz.campaign import search_each
from opgate.spec.case import Case
from opgate.verify.runner import Runner
from opgate.worker.protocol import Reply, Request
from opgate.worker.session import Session

ROUND_SHAPES = [(64,), (32, 32), (4, 8, 16), (4, 8, 8, 16)]
_BATCH = 32


class Prepared(NamedTuple):
    case: Case
    request: Request
    known: object  # what the unbroken library answers, or should


def _answers(session: Session, op: str, prepared: Sequence[Prepared]) -> Iterator[tuple]:
    for start in range(0, len(prepared), _BATCH):
        batch = prepared[start : start + _BATCH]
        yield from zip(batch, session.answers(op, [one.request for one in batch]), strict=True)


def _checks(session: Session, op: str, cases: list[Case], draw: Callable) -> Iterator[tuple]:
    runner = Runner(session, op)
    for case in cases:
        for call_mode in runner.call_modes.of(case):
            data = CaseData.of(runner.op, case, draw(case), session.plan.seed)
            if not (check := check_for(data, call_mode, runner.context)).refusal:
                yield case, check


class Quick:
    """The `quick` tier. An answer with the unbroken library's very bytes needs no judging again."""

    def __init__(self, clean: Session) -> None:
        self.prepared, plan = {}, clean.plan
        for name in plan.ops_for(clean.target):
            op, found = clean.target.operator(name), []
            cases = matrix.cases(op, clean.target.matrices[name])
            for case, check in _checks(clean, name, cases, lambda c, op=op: op.draw(c, plan.seed)):
                found.append(Prepared(case, check.request(), None))
            self.prepared[name] = [
                one._replace(known=_digest(answer)) for one, answer in _answers(clean, name, found)
            ]

    def __call__(self, session: Session, ops: Sequence[str]) -> str | None:
        for op in ops:
            for start in range(0, len(self.prepared[op]), _BATCH):
                other = []
                for one, answer in _answers(session, op, self.prepared[op][start:][:_BATCH]):
                    if not isinstance(answer, Reply):
                        return f"{one.case.id}: {answer.kind}"
                    other += [one.case] * (_digest(answer) != one.known)
                for record in Runner(session, op).run(other):
                    if record.bad:
                        return f"{record.case}: {record.kind}"
        return None


def _digest(reply: Reply) -> bytes:
    found = hashlib.sha1(repr((reply.status, reply.modified, reply.overrun)).encode())
    for x in reply.outputs:
        found.update(repr((x.dtype, x.shape)).encode() + x.tobytes())
    return found.digest()


def fuzzing(session: Session, ops: Sequence[str], examples: int) -> str | None:
    settings = replace(session.plan.fuzzing, examples=examples, shrinks=0)
    session.plan = replace(session.plan, ops=ops, fuzzing=settings)
    for _, records in search_each(session, ops, None):
        for record in records:
            if record.bad:
                return f"{record.case}: {record.kind}"
    return None


class _Tame(Draw):
    def _finished(self, x, envelope):
        if envelope.dtype not in FLOATS:
            return x
        return dtypes.convert(self.rng.normal(1, 0.1, x.shape), envelope.dtype)


class Baseline:
    """N(1, 0.1) data in each float dtype, every call of a few round shapes, and `allclose`."""

    def __init__(self, clean: Session) -> None:
        self.prepared, plan = {}, clean.plan
        for name in plan.ops_for(clean.target):
            op = clean.target.operator(name)
            bound = dict.fromkeys(
                v for one in clean.target.library.bindings[name] for v in one.bodies
            )
            usable = [one for one in bound if set(one) <= set(clean.target.matrices[name].dtypes)]
            cases = [
                op.case(variables, call, op.recipes_for(variables)[0])
                for variables in [one for one in usable if one[0] in FLOATS] or usable
                for shape in ROUND_SHAPES
                for call in op.calls(shape)
                if op.admits(variables, call) and max(map(math.prod, call.shapes), default=0) < 1e5
            ]
            checks = _checks(
                clean, name, cases, lambda c, op=op: op.inputs(op.drawing(c, 0, _Tame))
            )
            found = [
                Prepared(case, check.request(), [x.value for x in next(check.pieces())[0].expected])
                for case, check in checks
            ]
            # Its author would drop or loosen what the unbroken library fails.
            answers = _answers(clean, name, found)
            self.prepared[name] = [one for one, answer in answers if _close(answer, one)]

    def __call__(self, session: Session, ops: Sequence[str]) -> str | None:
        for op in ops:
            for one, answer in _answers(session, op, self.prepared[op]):
                if not _close(answer, one):
                    return one.case.id
        return None


def _close(reply: object, one: Prepared) -> bool:
    if not isinstance(reply, Reply) or len(reply.outputs) != len(one.known):
        return False
    with np.errstate(all="ignore"):
        return all(
            got.shape == want.shape
            and np.allclose(got.astype(float), want.astype(float), rtol=5e-3, equal_nan=True)
            for got, want in zip(reply.outputs, one.known, strict=True)
        )
