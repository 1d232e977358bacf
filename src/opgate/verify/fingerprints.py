"""Digests of what a pair's records depend on, as far as that is known before it runs."""

from functools import cache
from importlib.metadata import version

import numpy as np

from opgate import catalog, codebase, files
from opgate.build.receipt import Receipt
from opgate.cases import large
from opgate.catalog.digests import operator_digest
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.library.model import Library
from opgate.tracking import audit


@cache
def _judge_digest() -> str:
    return files.digest(codebase.of_judge(), np.__version__, version("scipy"))


def of_subject(plan: Plan, target: Target, probed: Receipt, op: str) -> str:
    """All that decides the outcome of a case with a given id."""
    library, layout = target.library, Layout(plan.outdir)
    kept = [one for one in library.regressions if one.op == op]
    witnesses = (issue.witness for issue in library.issues if issue.op == op)
    earlier = [one.program.steps[:-1] for one in kept]
    earlier += [one.earlier.steps for one in witnesses if one.earlier]
    return files.digest(
        (_judge_digest(), _code(layout, library, op), plan.seed),
        bool(plan.operator_files) and audit.packages(),
        [(one.name, one.digest) for one in kept],
        [_code(layout, library, step.op) for steps in earlier for step in steps],
        (target.name, target.variant, probed.identity, target.tuning_for(op)),
        (target.timeout, target.memory_mb),
    )


def of_pair(plan: Plan, op: str, subject: str) -> str:
    """The subject, and which cases are run."""
    own = catalog.operator(op).large.values()
    fitting = plan.tier == "large" and [
        large.memory_mb(catalog.operator(op), one) <= plan.memory_mb for one in own
    ]
    module = files.file_digest(Layout(plan.outdir).module(op))
    return files.digest(subject, module, plan.dtypes, fitting)


def _code(layout: Layout, library: Library, op: str) -> object:
    return (
        operator_digest(catalog.operator(op), layout.code_digests),
        [binding.digest for binding in library.bindings[op]],
        [issue.entry for issue in library.issues if issue.op == op],
    )


def of_calls(library: Library) -> str:
    """For a failure that another operator's call may have caused."""
    bindings = [one.digest for own in library.bindings.values() for one in own]
    return files.digest(bindings, [issue.entry for issue in library.issues])
