"""Shrinking the failures of an operator that says itself which calls are simpler.

Its calls differ so much that two failures of one kind may well have two causes. So several are
shrunk, and each that ends elsewhere is a finding.
"""

from collections.abc import Iterator
from dataclasses import replace

from opgate.cases import injection
from opgate.errors import UserError
from opgate.fuzz.causes import Cause
from opgate.fuzz.search import Found, Search
from opgate.spec.calls import Call
from opgate.spec.case import Case
from opgate.spec.operator import Operator
from opgate.spec.program import Program

_MOST_SHRUNK = 5  # failures of one kind


def each(search: Search, op: Operator, cause: Cause, budget: int) -> Iterator[tuple[Found, int]]:
    """A finding, and how many of its `budget` of runs are left."""
    found = search.found[cause]
    for program in found.failed[:_MOST_SHRUNK]:
        (case,), left = program.steps, budget
        candidates = _simpler(op, case)
        while left > 0 and (other := next(candidates, None)):
            left -= 1
            if search.failure(Program((other,)), cause):
                case, candidates = other, _simpler(op, other)
        yield replace(found, first=program, smallest=Program((case,))), left


def _simpler(op: Operator, case: Case) -> Iterator[Case]:
    assert op.simpler_calls
    if case.last:
        yield replace(case, last=())
    if case.grad not in (None, "write"):
        yield replace(case, grad="write")
    for call in op.simpler_calls(Call(case.shapes, op.attrs(case.attrs))):
        other = replace(op.case(case.dtypes, call, case.data, case.grad), last=case.last)
        try:
            injection.check_endings(op, other)
        except UserError:
            continue
        yield other
