"""Checking the keys by which a binding's tensors differ from its operator's."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args

from opgate.catalog import Catalog
from opgate.dtypes import FLOATS, canonical
from opgate.errors import unknown
from opgate.library.model import Binding
from opgate.library.schema import Unsupported
from opgate.oracle.accuracy import ByProperties, Carried
from opgate.oracle.precision import FormatName
from opgate.spec.operator import Operator

_FORMATS = dict.fromkeys((*FLOATS, *get_args(FormatName)))


def _inputs(op: Operator) -> list[str]:
    return [x.name for x in op.tensors if x.kind is not x.VAR_POSITIONAL]


def _check_names(op: Operator, given: Iterable[str], names: list[str], what: str) -> None:
    for name in given:
        if name not in names:
            raise ValueError(unknown(f"{what} of {op.name}", name, names))


def with_storage(op: Operator, draft: Binding, catalog: Catalog) -> Binding:
    entry, derived, limits = draft.entry, dict[str, Any](), list[Unsupported]()
    if not entry.storage:
        return draft
    if entry.gradients or entry.views or entry.in_place:
        raise ValueError("packed tensors have no gradients or views, and are not used in place")
    if entry.forms or entry.rejects:
        raise ValueError("packed tensors have no `forms` or `rejects`")
    if isinstance(op.accuracy, ByProperties) or set(entry.dtypes) - set(FLOATS):
        raise ValueError(
            "a storage holds floats that have one right answer; list only float dtypes"
        )
    _check_names(op, entry.storage, [*_inputs(op), *op.outputs], "tensor")
    for name, kind in entry.storage.items():
        if kind in FLOATS and kind not in catalog.storages:
            raise ValueError(f"{kind} is a dtype; write input_dtypes: {{{name}: {kind}}}")
        storage = catalog.storage(kind)
        if name in op.outputs and not storage.error:
            raise ValueError(f"{kind} has no `error`, so an output in it cannot be judged")
        derived |= {f"{name}_{key}": type_ for key, type_ in storage.attributes.items()}
        if storage.block > 1 and name not in op.outputs:
            # As a limit, so that cases are chosen among the shapes that fit.
            when = f"{name} is not None and (1, *{name}.shape)[-1] % {storage.block}"
            limits.append(Unsupported(when=when, reason=storage.block_reason(name)))
    entry = replace(entry, unsupported=[*entry.unsupported, *limits])
    return replace(draft, entry=entry, derived=derived, storage_digest=catalog.defined.digest)


def with_input_dtypes(op: Operator, draft: Binding) -> Binding:
    own = {name: canonical(dtype) for name, dtype in draft.entry.input_dtypes.items()}
    if not own:
        return draft
    _check_names(op, own, _inputs(op), "input")
    for name, dtype in own.items():
        if dtype not in FLOATS:
            raise ValueError(f"{dtype} is no float; integers that stand for floats are a `storage`")
        if name in (*draft.entry.storage, *draft.entry.in_place.values()):
            raise ValueError(f"{name} is packed or overwritten, so it has no dtype of its own")
    return replace(draft, entry=replace(draft.entry, input_dtypes=own))


def with_roundings(op: Operator, draft: Binding, catalog: Catalog) -> Binding:
    declared = [pair for one in draft.entry.precision for pair in one.rounds.items()]
    if not declared:
        return draft
    _check_names(op, dict(declared), _inputs(op), "input")
    if (draft.entry.gradients and op.differentiable) or isinstance(op.accuracy, ByProperties):
        raise ValueError("`rounds` is for calls that have one right answer, and no gradients")
    for name, kind in declared:
        if kind not in (known := [*catalog.storages, *_FORMATS]):
            raise ValueError(unknown("format or storage type", kind, known))
        if kind in catalog.storages and not isinstance(op.accuracy, Carried):
            raise ValueError(f"{op.name} carries no errors, so {name} cannot be rounded to {kind}")
    return replace(draft, storage_digest=catalog.defined.digest)
