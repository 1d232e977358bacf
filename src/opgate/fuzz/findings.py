"""From a search's failures to findings: one minimal case for each cause, with its reproducer."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from opgate import files
from opgate.cases import injection
from opgate.config.plan import Plan
from opgate.errors import UserError
from opgate.fuzz import simplifying
from opgate.fuzz.cases import calls, shortest, trimmed
from opgate.fuzz.causes import NOTE, Cause, cause_of
from opgate.fuzz.search import Found, Search, Strategy
from opgate.fuzz.space import Space
from opgate.report import reproducer
from opgate.results.record import Record
from opgate.spec.case import Case
from opgate.spec.program import Program
from opgate.text import plural
from opgate.verify.chain import Chain

_LIFTING = 60  # the most examples spent on trying one element's values in other shapes


def findings(search: Search, space: Space, chain: Chain) -> Iterator[Record]:
    told = set()
    for cause, found, left in _shrunk(search, space, chain.session.plan):
        record = search.failure(found.smallest, cause)
        assert record
        # One fault may show in two ways, as a stray write does: they then shrink to the same call.
        last = found.smallest.steps[-1]
        call = record.call, last.dtypes, last.shapes, repr(last.attrs), cause.as_a_whole
        if call not in told:
            told.add(call)
            notes = [f"{plural(len(found.failed), 'example')} failed in this way"]
            notes += [f"shrunk from {found.first.id}"] * (found.first.id != record.case)
            notes += ["`fuzz_shrinks` ran out, so it may not be minimal"] * (left <= 0)
            notes += _repeated(chain, record, cause)
            yield replace(record, message=f"{record.message.rstrip()}{NOTE}{'; '.join(notes)}")


def _shrunk(search: Search, space: Space, plan: Plan) -> Iterator[tuple[Cause, Found, int]]:
    """Each finding at its smallest, with how much of `fuzz_shrinks` is left."""
    for cause, found in search.found.items():
        if space.op.simpler_calls and not found.first.steps[1:]:
            for one, left in simplifying.each(search, space.op, cause, plan.fuzzing.shrinks):
                yield cause, one, left
            continue
        left = search.shrink(cause, found.strategy, found.round, plan.fuzzing.shrinks)
        record = search.failure(found.smallest, cause)
        assert record
        if (lifted := _lifted(space, found.smallest, record, plan.seed)) is not None:
            search.shrink(cause, lifted, found.round, min(left, _LIFTING))
        yield cause, found, left


def _lifted(space: Space, program: Program, record: Record, seed: int) -> Strategy | None:
    """Cases that end with the values behind the worst element.

    A recipe gives each shape other values, so a fault that needs a rare one would otherwise stay
    in the large tensor where it was met.
    """
    if program.steps[1:] or not record.worst:
        return None
    (case,), index, last = program.steps, record.worst.index, list[tuple[float, ...]]()
    for x, envelope in injection.made_for(space.op, case, seed):
        if not x.size or x.ndim > len(index):
            return None
        value = x[tuple(np.minimum(index[len(index) - x.ndim :], np.array(x.shape, int) - 1))]
        value = shortest(value, envelope.dtype)
        last.append((value,) if envelope.admits(value) else ())

    def ended(other: Case) -> Program:
        ending = replace(other, last=trimmed(last))
        try:
            injection.check_endings(space.op, ending)
        except UserError:
            return Program((other,))
        return Program((ending,))

    forms = calls(space, [case.dtypes], case.grad)
    return forms.map(lambda call: ended(space.op.case(*call, case.data, case.grad)))


def _repeated(chain: Chain, record: Record, cause: Cause) -> Iterator[str]:
    """Run the finding as its replay would, in a fresh worker, and write its reproducer."""
    session, target = chain.session, chain.session.target
    session.start_afresh(record.op)
    alone = Chain(session, record.call)
    again = [
        one
        for one in alone.run(target.library.catalog.program(record.case))
        if one.mode == record.mode
    ]
    if not any(one.bad and cause_of(one) == cause for one in again):
        yield "it did not fail so in a fresh worker, so an earlier case or chance is to blame"
    elif seen := alone.seen.get((record.call, record.mode)):
        source = reproducer.standalone(target, session.probed.facts, again[0], *seen)
        folder, suffix = (
            session.layout.fuzz / "reproducers" / target.name,
            reproducer.suffix(target),
        )
        keys = (files.digest(record.key, *range(number))[:8] for number in count())
        paths = (folder / f"{record.op}-{key}{suffix}" for key in keys)
        files.write(path := next(one for one in paths if not os.path.lexists(one)), source)
        yield f"reproducer: {path.relative_to(session.layout.outdir).as_posix()}"
