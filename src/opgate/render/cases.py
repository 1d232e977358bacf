"""The rendered test modules, and the index that says what each was rendered from."""

import json
import math
import runpy
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from opgate import catalog, codebase, dtypes, files, ownership, templates
from opgate.cases import matrix, sizes
from opgate.catalog.digests import operator_digest
from opgate.config.layout import Layout
from opgate.config.plan import Plan
from opgate.errors import UserError
from opgate.spec.case import Case
from opgate.spec.operator import Operator

_FIRST_WORDS = ('"""The cases of ', '"""Rendered by opgate')  # of the shipped templates


@dataclass(frozen=True)
class Rendered:
    key: str  # of all that the module is rendered from
    digest: str  # of the module as rendered
    cases: int
    elements: int  # in all their inputs: a measure of the work
    peak_bytes: int  # of the largest case's inputs


@cache
def _shared_digest() -> str:
    return files.digest(codebase.of_judge(), files.tree_digests(files.TEMPLATES / "cases"))


def _key(plan: Plan, op: str) -> str:
    operator, given = catalog.operator(op), plan.matrices[op]
    code = operator_digest(operator, Layout(plan.outdir).code_digests)
    # A user's code may choose its cases by anything, such as a file or a variable.
    own = catalog.owner(op) and [case.id for case in matrix.cases(operator, given, plan.tier)]
    return files.digest(_shared_digest(), templates.overrides("cases"), code, own, given, plan.tier)


def read_index(layout: Layout) -> dict[str, Rendered]:
    try:
        entries = json.loads((layout.cases / "index.json").read_bytes())
        return {op: Rendered(**entry) for op, entry in entries.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def outdated(plan: Plan, ops: Iterable[str]) -> list[str]:
    """A module that was edited by hand is kept until what it was rendered from changes."""
    layout = Layout(plan.outdir)
    index = read_index(layout) if (layout.cases / "conftest.py").is_file() else {}
    return [
        op
        for op in ops
        if op not in index or index[op].key != _key(plan, op) or not layout.module(op).is_file()
    ]


def edited(layout: Layout, ops: Iterable[str]) -> list[str]:
    index = read_index(layout)
    return [
        op for op in ops if op in index and index[op].digest != files.file_digest(layout.module(op))
    ]


def render(plan: Plan, ops: Iterable[str]) -> None:
    from opgate.render.jinja import environment

    layout = Layout(plan.outdir)
    index = read_index(layout)
    template = environment().get_template("cases/test_op.py.j2")
    for name in outdated(plan, ops):
        op, path = catalog.operator(name), layout.module(name)
        cases = matrix.cases(op, plan.matrices[name], plan.tier)
        text = template.render(op=op, cases=cases, tier=plan.tier, file=path.name)
        _replace(path, text, index[name].digest if name in index else "")
        index[name] = Rendered(
            _key(plan, name),
            files.file_digest(path) if _holds(layout, name, cases) else "",
            len(cases),
            sum(sum(_input_sizes(op, case)) for case in cases),
            max((_input_bytes(op, case) for case in cases), default=0),
        )
    conftest = environment().get_template("cases/conftest.py.j2").render()
    _replace(layout.cases / "conftest.py", conftest)
    entries = {op: asdict(entry) for op, entry in index.items()}
    files.write(layout.cases / "index.json", json.dumps(entries, indent=1, sort_keys=True))


def _replace(path: Path, text: str, rendered: str = "") -> None:
    """Keep a copy of what is there, unless it is known to be as it was `rendered`."""
    content = (
        text if text.startswith(_FIRST_WORDS) else f"{text}\n{ownership.MODULE_END}"
    ).encode()
    old = path.read_bytes() if path.is_file() else b""
    if not content.startswith(old) and (digest := files.file_digest(path)) != rendered:
        files.write(path.with_name(f"{path.name}.edited-{digest[:8]}"), old)
    files.write(path, content)


def check_sizes(plan: Plan, ops: Iterable[str]) -> None:
    """Refuse a shape of the user's that gives too large a result. It is tried once, when new."""
    for name in outdated(plan, (op for op in ops if plan.matrices[op].added)):
        op, given = catalog.operator(name), plan.matrices[name]
        calls = (one for shape in given.added for one in matrix.calls(op, given, shape))
        for one in {(one.shape, one.place): one for one in calls}.values():
            if sizes.may_be_large(*one.call):
                sizes.check_case(
                    op, op.case(one.variables, one.call, op.recipes_for(one.variables)[0])
                )


def _holds(layout: Layout, op: str, cases: list[Case]) -> bool:
    """A user's template that leaves cases out makes a run partial, as an edit by hand does."""
    if not templates.overrides("cases"):
        return True
    try:
        return {case.id for case in cases} <= {case.id for case in load_cases(layout, op)}
    except UserError:  # which verifying it will report
        return False


def _input_sizes(op: Operator, case: Case) -> list[int]:
    """An estimate: inputs whose shapes the operator derives are taken to be like the first."""
    sizes = [math.prod(shape) for shape in case.shapes]
    types = op.input_dtypes(case.dtypes, len(op.tensors))
    return sizes + sizes[:1] * (types.count(case.dtypes[0]) - len(sizes))


def _input_bytes(op: Operator, case: Case) -> int:
    return sum(_input_sizes(op, case)) * dtypes.numpy_dtype(case.dtypes[0]).itemsize


def load_cases(layout: Layout, op: str) -> list[Case]:
    path = layout.module(op)
    try:
        cases = list(runpy.run_path(str(path))["CASES"])
        if strangers := [case.id for case in cases if case.op != op]:
            raise ValueError(f"{strangers[0]} is not a case of {op}")
    except Exception as error:
        raise UserError(
            f"cases/{path.name} cannot be used ({type(error).__name__}: {error}); "
            "delete it, and it is rendered again"
        ) from None
    return list({case.id: case for case in cases}.values())
