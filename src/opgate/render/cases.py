"""The rendered test modules, and the index that says what each was rendered from.

An operator has one module, which lists the cases of every library that binds it. A target runs its
own library's, and any that were added by hand.
"""

import json
import math
import pickle
import runpy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path

from opgate import codebase, dtypes, files, ownership, templates
from opgate.cases import matrix, sizes
from opgate.cases.matrix import Matrix
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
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
    parts: Sequence[str] = ()  # the `key` of each distinct list of cases that it joins


@cache
def _shared_digest() -> str:
    return files.digest(codebase.of_judge(), files.tree_digests(files.TEMPLATES / "cases"))


def key(plan: Plan, target: Target, op: str) -> str:
    """Of all that the target's own cases are chosen from. No other library is part of that."""
    catalog, given = target.library.catalog, target.matrices[op]
    code = catalog.digest(op, Layout(plan.outdir).code_digests)
    # A library's code may choose its calls by anything, such as a file or a variable.
    chosen = catalog.source_of(op) and _choices(target.operator(op), given)
    return files.digest(_shared_digest(), code, chosen, given, plan.tier)


def _choices(op: Operator, given: Matrix) -> object:
    shapes = (*given.shapes, *given.long, *given.tiled)
    calls = [one for shape in shapes for one in matrix.calls(op, given, shape)]
    recipes, sizes = (op.data, op.gradient_data, op.probes), (op.model_sizes, list(op.large))
    tails = op.tails and bool(op.tails.value)
    return calls, recipes, tails, op.differentiable, op.exhaustive, op.compilations, sizes


def chosen(plan: Plan, target: Target, op: str) -> list[Case]:
    return matrix.cases(target.operator(op), target.matrices[op], plan.tier)


def list_name(target: Target, op: str) -> str:
    """The same for targets that have the same cases."""
    return f"{op}.{files.digest(target.library.folder, target.matrices[op].compiled)[:12]}"


def _as_rendered(plan: Plan, target: Target, op: str) -> list[Case]:
    """`chosen`, kept with their ids. To choose, or to compile a module, takes far longer."""

    def make() -> bytes:
        return pickle.dumps([case for case in chosen(plan, target, op) if case.id])

    path = Layout(plan.outdir).chosen / list_name(target, op)
    return list(pickle.loads(files.cached(path, key(plan, target, op), make)))


def _parts(plan: Plan, op: str) -> dict[str, Target]:
    """A target for each distinct list of cases. A selection of targets changes no module."""
    having = (one for one in plan.targets.values() if op in one.library.bindings)
    by_library = {(one.library.folder, one.matrices[op].compiled): one for one in having}
    return {key(plan, one, op): one for one in by_library.values()}


def _module_key(parts: Iterable[str]) -> str:
    return files.digest(templates.overrides("cases"), list(parts))


def read_index(layout: Layout) -> Mapping[str, Rendered]:
    try:
        found = (path := layout.cases / "index.json").stat()
        return _parsed(path, found.st_ino, found.st_size, found.st_ctime_ns)
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


@lru_cache(1)
def _parsed(path: Path, *version: int) -> Mapping[str, Rendered]:
    return {op: Rendered(**entry) for op, entry in json.loads(path.read_bytes()).items()}


def outdated(plan: Plan, ops: Iterable[str]) -> list[str]:
    """A module that was edited by hand is kept until what it was rendered from changes."""
    layout = Layout(plan.outdir)
    index = read_index(layout) if (layout.cases / "conftest.py").is_file() else {}
    return [
        op
        for op in ops
        if op not in index
        or index[op].key != _module_key(_parts(plan, op))
        or not layout.module(op).is_file()
    ]


def edited(layout: Layout, ops: Iterable[str]) -> list[str]:
    index = read_index(layout)
    return [
        op for op in ops if op in index and index[op].digest != files.file_digest(layout.module(op))
    ]


def customised(layout: Layout, op: str) -> str:
    """The module's digest, if a user's hand or template has had a say in it. Else nothing."""
    if templates.overrides("cases") or edited(layout, [op]):
        return files.file_digest(layout.module(op)) or "missing"
    return ""


def render(plan: Plan, ops: Iterable[str]) -> None:
    from opgate.render.jinja import environment

    layout = Layout(plan.outdir)
    index = dict(read_index(layout))
    template = environment().get_template("cases/test_op.py.j2")
    for name in outdated(plan, ops):
        parts, path = _parts(plan, name), layout.module(name)
        lists = [(one.operator(name), _as_rendered(plan, one, name)) for one in parts.values()]
        by_id = {case.id: (op, case) for op, listed in lists for case in listed}
        cases = [case for _, case in by_id.values()]
        text = template.render(op=lists[0][0], cases=cases, tier=plan.tier, file=path.name)
        _replace(path, text, index[name].digest if name in index else "")
        index[name] = Rendered(
            _module_key(parts),
            files.file_digest(path) if _holds(layout, name, cases) else "",
            len(cases),
            sum(sum(_input_sizes(*one)) for one in by_id.values()),
            max((_input_bytes(*one) for one in by_id.values()), default=0),
            list(parts),
        )
    conftest = environment().get_template("cases/conftest.py.j2").render()
    _replace(layout.cases / "conftest.py", conftest)
    entries = {op: asdict(entry) for op, entry in index.items()}
    files.write(layout.cases / "index.json", json.dumps(entries, indent=1, sort_keys=True))
    _parsed.cache_clear()


def cases_for(plan: Plan, target: Target, op: str) -> list[Case]:
    """Those of the module that the target is to run, in an order that no other library changes."""
    layout = Layout(plan.outdir)
    if (rendered := read_index(layout).get(op)) and not customised(layout, op):
        return _as_rendered(plan, target, op)
    listed = {case.id: case for case in load_cases(layout, op)}
    if rendered and len(rendered.parts) == 1:
        return list(listed.values())
    found = [listed.pop(case.id) for case in chosen(plan, target, op) if case.id in listed]
    if customised(layout, op):
        foreign = foreign_ids(plan, target, op)
        found += [case for name, case in listed.items() if name not in foreign]
    return found


def foreign_ids(plan: Plan, target: Target, op: str) -> set[str]:
    """The cases that the module has only for other libraries."""
    every = {case.id for one in _parts(plan, op).values() for case in chosen(plan, one, op)}
    return every - {case.id for case in chosen(plan, target, op)}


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
    targets = plan.targets.values()
    added = (
        op for op in ops if any(op in one.matrices and one.matrices[op].added for one in targets)
    )
    for name in outdated(plan, added):
        for target in _parts(plan, name).values():
            op, given = target.operator(name), target.matrices[name]
            calls = (one for shape in given.added for one in matrix.calls(op, given, shape))
            for one in {(one.shape, one.place): one for one in calls}.values():
                if sizes.may_be_large(*one.call):
                    recipe = op.recipes_for(one.variables)[0]
                    sizes.check_case(op, op.case(one.variables, one.call, recipe))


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
            "delete it to have it rendered again, or mend your template if you have one"
        ) from None
    return list({case.id: case for case in cases}.values())
