"""Digests of what a pair's records depend on, as far as that is known before it runs."""

import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

import numpy as np

from opgate import codebase, files
from opgate.build.receipt import Receipt
from opgate.cases import large
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.library.model import Library
from opgate.machine import processor
from opgate.render import cases
from opgate.tracking import audit, inherited

Known = dict[str, tuple[str, str]]  # by operator

_of_this_run: dict[str, Known] = {}  # by target


def use(known: Mapping[str, Known]) -> None:
    """In a job: those that were worked out when its run began, from the same plan."""
    _of_this_run.update(known)


@cache
def _judge_digest() -> str:
    return files.digest(codebase.of_judge(), np.__version__, version("scipy"))


class Fingerprints:
    """Of one target's operators. Nothing of another target goes into them."""

    def __init__(self, plan: Plan, target: Target) -> None:
        self._plan, self._target, self._layout = plan, target, Layout(plan.outdir)
        self.known: Known = dict(_of_this_run.get(target.name, {}))

    def _halves(self, op: str) -> tuple[str, str]:
        if op not in self.known:
            self.known[op] = self._of_judging(op), self._of_choosing(op)
        return self.known[op]

    def choosing(self, op: str) -> str:
        """All that decides which cases are run."""
        return self._halves(op)[1]

    def planned(self, op: str) -> str:
        """All that is known before the target is built and started."""
        return files.digest(*self._halves(op))

    def subject(self, op: str, probed: Receipt) -> str:
        """All that decides the outcome of a case with a given id."""
        return files.digest(self._halves(op)[0], probed.identity)

    def pair(self, op: str, probed: Receipt) -> str:
        """The subject, and which cases are run."""
        edits = cases.customised(self._layout, op)
        return files.digest(self.subject(op, probed), self.choosing(op), edits)

    def references(self, op: str) -> str:
        """All that an operator's inputs and expectations depend on. No library has a say in it."""
        catalog = self._target.library.catalog
        code = catalog.digest(op, self._layout.code_digests)
        # NumPy chooses its own kernels by the processor.
        machine = processor(), sys.version, audit.packages()
        # A library's own code may go by any variable.
        variables = catalog.source_of(op) and inherited.of_worker(())
        found = files.digest(_judge_digest(), code, self._plan.seed, machine, variables)
        return f"{op}.{found[:24]}"

    def _of_judging(self, op: str) -> str:
        target, library = self._target, self._target.library
        regressions = [one for one in library.regressions if one.op == op]
        witnesses = (issue.witness for issue in library.issues if issue.op == op)
        earlier = [one.program.steps[:-1] for one in regressions]
        earlier += [one.earlier.steps for one in witnesses if one.earlier]
        return files.digest(
            (_judge_digest(), self._code(op), self._plan.seed),
            [(one.name, one.digest) for one in regressions],
            [self._code(step.op) for steps in earlier for step in steps],
            (target.name, target.variant, target.tuning_for(op), target.timeout, target.memory_mb),
        )

    def _of_choosing(self, name: str) -> str:
        plan, op = self._plan, self._target.operator(name)
        sizes = op.large.values() if plan.tier == "large" else ()
        fitting = [large.memory_mb(op, one) <= plan.memory_mb for one in sizes]
        return files.digest(cases.key(plan, self._target, name), plan.dtypes, fitting)

    def _code(self, op: str) -> object:
        library = self._target.library
        return (
            library.catalog.digest(op, self._layout.code_digests),
            [binding.digest for binding in library.bindings[op]],
            any(binding.storage_digest for binding in library.bindings[op]) and audit.packages(),
            [issue.digest for issue in library.issues if issue.op == op],
        )


def of_calls(library: Library) -> str:
    """For a failure that another operator's call may have caused."""
    bindings = [one.digest for listed in library.bindings.values() for one in listed]
    return files.digest(bindings, [issue.entry for issue in library.issues])
