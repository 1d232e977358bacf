"""The operators: what each computes, how accurately, and which cases are worth trying."""

import importlib
import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from opgate import ops
from opgate.cases import injection
from opgate.catalog import own
from opgate.data.views import VIEWS
from opgate.dtypes import FLOATS
from opgate.errors import UserError, unknown
from opgate.files import shown
from opgate.ops import families
from opgate.spec.calls import call
from opgate.spec.case import Case
from opgate.spec.operator import Operator
from opgate.spec.program import MAX_STEPS, SEPARATOR, Program
from opgate.spec.storage import Storage

_own: dict[Path, own.Own] = {}


def use(paths: Sequence[Path]) -> None:
    """From now on, the catalog also has what these files of library folders define."""
    _own.clear()
    operators.cache_clear()
    for path in paths:
        loaded = own.load(path)
        for name in loaded.operators:
            if other := owner(name):
                raise UserError(f"{shown(path)} defines {name}, and so does {shown(other.path)}")
        _own[path] = loaded


def owner(op: str) -> own.Own | None:
    return next((one for one in _own.values() if op in one.operators), None)


def own_in(folder: Path) -> own.Own | None:
    return _own.get(folder / own.FILE)


def storages(folder: Path) -> dict[str, Storage]:
    return found.storages if (found := own_in(folder)) else {}


def storage_type(folder: Path, name: str) -> Storage:
    defined = found.storages if (found := own_in(folder)) else {}
    if name not in defined:
        raise UserError(f"{unknown('storage type', name, defined)}; define it in {own.FILE}")
    return defined[name]


@cache
def operators() -> dict[str, Operator]:
    """A user's replaces a shipped one of its name, so that a later catalog breaks no library."""
    return _shipped() | {name: op for one in _own.values() for name, op in one.operators.items()}


@cache
def _shipped() -> dict[str, Operator]:
    """Every operator that a module of `ops` defines, by family, module and place in it."""
    found = {}
    names = [info.name for info in pkgutil.walk_packages(ops.__path__, f"{ops.__name__}.")]
    for module in map(importlib.import_module, sorted(names, key=lambda one: one.split(".")[-1])):
        for value in vars(module).values():
            if isinstance(value, Operator) and value.reference.__module__ == module.__name__:
                if value.name in found:
                    raise UserError(f"the catalog defines {value.name} twice")
                found[value.name] = value
    return dict(sorted(found.items(), key=lambda item: families.ORDER.index(item[1].family)))


def operator(name: str) -> Operator:
    if name not in operators():
        raise UserError(unknown("operator", name, operators()))
    return operators()[name]


def case(text: str) -> Case:
    """The case that an id names, which need not be one of the matrix's."""
    named = operators().get(text.strip().partition("[")[0])
    if named and (large := named.large.get(text.strip())):
        return large.case
    given = Case.parse(text)
    op = operator(given.op)
    op.check_call(given.dtypes, given.attrs)
    recipes = [*op.gradient_data, *op.hard_gradient_data]
    if not given.grad:
        recipes = [*op.recipes_for(given.dtypes), *(op.probes if given.dtypes[0] in FLOATS else ())]
    if given.data not in recipes:
        raise UserError(unknown(f"data recipe of {op.name}", given.data, recipes))
    given_call = call(*given.shapes, **given.attrs)
    if given.grad and not any(op.differentiated(given.dtypes, given_call)):
        raise UserError(f"{op.name} has no gradient for {'+'.join(given.dtypes)}")
    found = replace(
        op.case(given.dtypes, given_call, given.data, given.grad), last=given.last, view=given.view
    )
    if found.view and found.view not in VIEWS:
        raise UserError(unknown("view", found.view, VIEWS))
    if found.last:
        injection.check_endings(op, found)
    return found


def program(text: str) -> Program:
    """The program that an id names. A case is a program of one step."""
    if len(steps := text.split(SEPARATOR.strip())) > MAX_STEPS:
        raise UserError(f"a program has at most {MAX_STEPS} steps")
    found = Program(tuple(map(case, steps)))
    if len(steps) > 1 and any(step.grad for step in found.steps):
        raise UserError("the steps of a program have no gradients")
    return found
