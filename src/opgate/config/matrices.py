"""Resolving `matrix`: the shapes, dtypes and views of each operator."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from opgate import catalog
from opgate.cases.matrix import Matrix
from opgate.catalog import selection
from opgate.config import own
from opgate.config.layers import Layer, Layers
from opgate.config.schema import MatrixEntry
from opgate.documents.fields import split_names
from opgate.dtypes import ALL, COMMON
from opgate.library.bindings import blamed_on
from opgate.library.limits import CallLimits
from opgate.library.model import Library
from opgate.spec.operator import Operator

_RARE = set(ALL) - set(COMMON)


def resolve_matrices(layers: Layers, libraries: Iterable[Library]) -> dict[str, Matrix]:
    found = {
        name: Matrix(
            op.shapes, (), op.long, added=op.shapes if catalog.owner(name) else (), tiled=op.tiled
        )
        for name, op in catalog.operators().items()
    }

    def add(op: str, entry: MatrixEntry, views: Sequence[str] = (), users: bool = False) -> None:
        old = found[op]
        found[op] = Matrix(
            list(dict.fromkeys([*old.shapes, *entry.shapes])),
            sorted({*old.dtypes, *entry.dtypes}),
            list(dict.fromkeys([*old.long, *entry.long])),
            sorted({*old.views, *views}),
            [*old.added, *[*entry.shapes, *entry.long, *entry.tiled] * users],
            list(dict.fromkeys([*old.tiled, *entry.tiled])),
            old.limits,
        )

    # Few libraries have bfloat16 or views, so those join an operator's matrix where one binds them.
    for binding in (one for each in libraries for all_ in each.bindings.values() for one in all_):
        rare = sorted({one for variables in binding.bodies for one in variables} & _RARE)
        if rare or binding.entry.views:
            add(binding.op, MatrixEntry(dtypes=rare), binding.entry.views)
        unsupported = tuple(one.when for one in binding.entry.unsupported)
        limit = CallLimits(tuple(sorted(binding.bodies)), binding.entry.gradients, unsupported)
        old = found[binding.op]
        found[binding.op] = replace(old, limits=sorted({*old.limits, limit}, key=repr))
    for layer, selector, entry in layers.entries("matrix"):
        with blamed_on(layer.document, ("matrix", selector)):
            ops = [catalog.operator(name) for name in selection.operators(split_names(selector))]
        if not layer.shipped:
            _check_adds(layer, selector, entry, ops)
        for op in ops:
            add(op.name, entry, users=True)
    for name in filter(catalog.owner, found):
        own.try_out(catalog.operator(name), found[name])
    return found


def _check_adds(layer: Layer, selector: str, entry: MatrixEntry, ops: Sequence[Operator]) -> None:
    """An entry that adds no case would leave its author believing that it was checked."""
    where = ("matrix", selector)
    for dtype in entry.dtypes:
        if not any(dtype in valid for op in ops for valid in op.variables):
            raise layer.document.error((*where, "dtypes"), f"{selector} is not defined on {dtype}")
    for key, listed in (("shapes", entry.shapes), ("long", entry.long), ("tiled", entry.tiled)):
        for shape in (one for one in listed if not any(any(op.calls(one)) for op in ops)):
            text = f"{selector} has no case of the shape {list(shape)}"
            raise layer.document.error((*where, key), text)
