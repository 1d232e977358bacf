"""The operators that one library can bind, and the cases that their ids name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from opgate.cases import injection
from opgate.cases.arrangements import may_repeat
from opgate.catalog import definitions, digests, selection, shipped, storages
from opgate.catalog.definitions import Definitions
from opgate.data.forms import FORMS, spoiling, why_not_together
from opgate.data.views import REPEATING, VIEWS
from opgate.dtypes import FLOATS
from opgate.errors import UserError, unknown
from opgate.spec.calls import call
from opgate.spec.case import Case
from opgate.spec.operator import Operator
from opgate.spec.program import MAX_STEPS, SEPARATOR, Program
from opgate.spec.storage import Storage
from opgate.tracking import audit


@dataclass(frozen=True)
class Catalog:
    """An operator of the library's files replaces a shipped one of its name, for it alone.

    So a later catalog breaks no library, and no library changes another's.
    """

    files: tuple[Path, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """A job loads the files again, if it needs them."""
        return Catalog, (self.files,)

    @cached_property
    def defined(self) -> Definitions:
        return definitions.load(self.files)

    @cached_property
    def usual(self) -> Mapping[str, Operator]:
        """Those that the library is expected to have: the general ones, and its own."""
        return shipped.by_family({**shipped.general(), **self.defined.operators})

    @cached_property
    def everything(self) -> Mapping[str, Operator]:
        """With those of the shipped libraries too, which are loaded only when asked for."""
        borrowed = shipped.of_libraries().operators
        return shipped.by_family({**self.usual, **borrowed, **self.usual})

    def operator(self, name: str) -> Operator:
        if op := self.usual.get(name) or self.everything.get(name):
            return op
        raise UserError(unknown("operator", name, self.everything))

    def select(self, patterns: Sequence[str]) -> list[str]:
        """By name, family or glob. Raises ValueError for a pattern that matches nothing."""
        named = {*patterns} <= self.usual.keys()
        return selection.operators(patterns, [self.usual if named else self.everything])

    def source_of(self, name: str) -> Definitions | None:
        """What defines an operator that is not one of the general ones."""
        if name in self.defined.operators:
            return self.defined
        return None if name in shipped.general() else shipped.of_libraries()

    def digest(self, name: str, cache_folder: Path) -> object:
        """Of the operator's code. A library's may import any package that is installed."""
        if source := self.source_of(name):
            return source.digest, audit.packages()
        return digests.of_operator(self.operator(name), cache_folder)

    @cached_property
    def storages(self) -> Mapping[str, Storage]:
        """As with operators, one of the library's own replaces a shipped one of its name."""
        return storages.SHIPPED | self.defined.storages

    def storage(self, name: str) -> Storage:
        if name not in (known := self.storages):
            text = unknown("storage type", name, known)
            raise UserError(f"{text}; define it in {definitions.USUAL_FILE}")
        return known[name]

    def case(self, text: str) -> Case:
        """The case that an id names, which need not be one of the matrix's."""
        named = self.usual.get(text.strip().partition("[")[0])
        if named and (large := named.large.get(text.strip())):
            return large.case
        given = Case.parse(text)
        return _checked(self.operator(given.op), given)

    def program(self, text: str) -> Program:
        """The program that an id names. A case is a program of one step."""
        if len(steps := text.split(SEPARATOR.strip())) > MAX_STEPS:
            raise UserError(f"a program has at most {MAX_STEPS} steps")
        found = Program(tuple(map(self.case, steps)))
        if len(steps) > 1 and any(step.grad for step in found.steps):
            raise UserError("the steps of a program have no gradients")
        if len(steps) > 1 and any(step.form for step in found.steps):
            raise UserError("the steps of a program have no forms")
        return found


def _checked(op: Operator, given: Case) -> Case:
    """The case under its one id, if the operator has it."""
    op.check_call(given.dtypes, given.attrs)
    if reason := op.why_impossible(given.shapes, given.attrs):
        raise UserError(f"{given.id[:200]} is impossible: {reason}")
    recipes = [*op.gradient_data, *op.hard_gradient_data]
    if not given.grad:
        recipes = [*op.recipes_for(given.dtypes), *(op.probes if given.dtypes[0] in FLOATS else ())]
    recipes += op.tail_data(given.dtypes, given.shapes, given.grad)
    if given.data not in recipes:
        raise UserError(unknown(f"data recipe of {op.name}", given.data, recipes))
    asked = call(*given.shapes, **given.attrs)
    if given.grad and not any(op.differentiated(given.dtypes, asked)):
        raise UserError(f"{op.name} has no gradient for {'+'.join(given.dtypes)}")
    plain = op.case(given.dtypes, asked, given.data, given.grad)
    found = replace(plain, last=given.last, view=given.view, form=given.form)
    if found.form and found.form not in FORMS and not spoiling(found.form):
        raise UserError(unknown("form", found.form, FORMS))
    if reason := why_not_together(found.grad, found.view, found.form):
        raise UserError(reason)
    if (found.view in REPEATING or found.form == "twice") and not may_repeat(op, found):
        raise UserError(f"{found.id[:200]} would not be valid with repeated values")
    if found.view and found.view not in VIEWS:
        raise UserError(unknown("view", found.view, VIEWS))
    if found.last:
        injection.check_endings(op, found)
    return found
