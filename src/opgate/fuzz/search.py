"""One operator's search: draw examples, run them, and shrink the first of each cause.

Hypothesis stops at a failure, and the search must not. So a round only collects failures. To
shrink one, the round is drawn again from its seed; outcomes are remembered, so that costs no call.
"""

import math
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample, Unsatisfiable
from hypothesis.internal.conjecture import providers

from opgate.fuzz.causes import Cause, cause_of
from opgate.results.record import Record
from opgate.spec.program import Program

Strategy = st.SearchStrategy[Program]

FEWEST_VALID = 10  # examples that a search tries for, even past its time
_ROUND = 250
_DRAWS_PER_EXAMPLE = 20  # after so many, the rest are taken to be refused or repeated too
# A hang costs the target's whole timeout, twice.
_SLOW, _MOST_SLOW, _COST_OF_SLOW = ("timeout", "flood", "memory"), 3, 50

# Hypothesis mixes in the constants of whichever modules are loaded from outside site-packages, so
# the same seed would draw other examples after another import. It has no setting for this.
providers._get_local_constants = lambda: providers._local_constants

_SETTINGS = hypothesis.settings(
    hypothesis.settings.get_profile("default"),
    max_examples=_ROUND,
    database=None,
    deadline=None,
    phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
    verbosity=hypothesis.Verbosity.quiet,
)


class _Enough(BaseException):
    """Leaves Hypothesis, which would take an ordinary exception for a failure."""


@dataclass
class Found:
    strategy: Strategy
    round: str  # its seed
    first: Program
    smallest: Program
    failed: list[Program] = field(default_factory=list)  # the examples that failed in this way


class Search:
    def __init__(self, name: str, run: Callable[[Program], list[Record]]) -> None:
        self.name, self._run = name, run
        self.found: dict[Cause, Found] = {}
        self.searched: list[Record] = []  # of the valid examples, those of shrinking aside
        self.refusals: Counter[str] = Counter()
        self._outcomes: dict[str, list[Record]] = {}
        self._slow = 0

    @property
    def hung(self) -> bool:
        """Whether so many examples ran out of time that the search ends."""
        return self._slow >= _MOST_SLOW

    def failure(self, program: Program, cause: Cause) -> Record | None:
        if program.id not in self._outcomes:
            self._outcomes[program.id] = self._run(program)
        records = self._outcomes[program.id]
        return next((one for one in records if one.bad and cause_of(one) == cause), None)

    def explore(self, strategy: Strategy, label: str, examples: int | None, until: float) -> int:
        """Run new examples until so many were valid, or the clock says so. Returns how many."""
        valid = drawn = 0

        def try_one(program: Program) -> bool:
            nonlocal valid
            if program.id not in self._outcomes:
                valid += self._note(program, strategy, seed)
            late = time.monotonic() > until and valid >= FEWEST_VALID
            if valid == examples or late or self.hung:
                raise _Enough
            return False

        with suppress(_Enough):
            while drawn < max(valid, FEWEST_VALID) * _DRAWS_PER_EXAMPLE:
                seed = f"{self.name} {label} {drawn}"
                _find(strategy, try_one, seed)
                drawn += _ROUND
        return valid

    def _note(self, program: Program, strategy: Strategy, seed: str) -> bool:
        records = self._outcomes[program.id] = self._run(program)
        self.refusals.update(one.message for one in records if one.status == "skipped")
        self.searched += [one for one in records if one.status != "skipped"]
        self._slow += any(one.bad and one.kind in _SLOW for one in records)
        for cause in dict.fromkeys(cause_of(one) for one in records if one.bad):
            found = self.found.setdefault(cause, Found(strategy, seed, program, program))
            found.failed.append(program)
        return any(one.ran for one in records)

    def shrink(self, cause: Cause, strategy: Strategy, seed: str, budget: int) -> int:
        """Look for a smaller example of the cause, with so many new runs. Returns those left."""
        found = self.found[cause]

        def fails(program: Program) -> bool:
            nonlocal budget
            if new := program.id not in self._outcomes:
                if budget <= 0:
                    raise _Enough
                budget -= 1
            failed = self.failure(program, cause)
            if new and any(one.kind in _SLOW for one in self._outcomes[program.id]):
                budget -= _COST_OF_SLOW
            if failed and size(program) <= size(found.smallest):
                found.smallest = program
            return bool(failed)

        with suppress(_Enough):
            _find(strategy, fails, seed)
        return budget


def size(program: Program) -> tuple[int, ...]:
    """Among examples of one size, the last that Hypothesis comes to is its simplest."""
    shapes = [shape for step in program.steps for shape in step.shapes]
    measures = (sum(map(measure, shapes)) for measure in (math.prod, len, sum))
    values = sum(len(ending) for step in program.steps for ending in step.last)
    return len(program.steps), *measures, values


def _find(strategy: Strategy, condition: Callable[[Program], bool], seed: str) -> None:
    with suppress(NoSuchExample, Unsatisfiable):
        hypothesis.find(strategy, condition, settings=_SETTINGS, random=random.Random(seed))
