"""Resolving `matrix` and `bench_shapes`. A library's cases depend on no other library."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from opgate.cases.matrix import Matrix, calls
from opgate.catalog import definitions
from opgate.config import selecting
from opgate.config.layers import Layer, Layers
from opgate.config.schema import MatrixEntry
from opgate.documents.fields import split_names
from opgate.dtypes import ALL, COMMON, Shape
from opgate.library.bindings import blamed_on
from opgate.library.limits import CallLimits
from opgate.library.model import Library
from opgate.spec.operator import Operator


def resolve_matrices(layers: Layers, libraries: Sequence[Library]) -> dict[Path, dict[str, Matrix]]:
    """By a library's folder, and then by operator."""
    found = {
        library.folder: {name: _of_bindings(library, op) for name, op in library.operators.items()}
        for library in libraries
    }
    for layer, selector, entry in layers.entries("matrix"):
        with blamed_on(layer.document, ("matrix", selector)):
            chosen = selecting.by_library(split_names(selector), libraries)
        ops = [one.catalog.operator(name) for one in libraries for name in chosen[one.folder]]
        if ops and not layer.shipped:
            _check_adds(layer, selector, entry, ops)
        for folder, names in chosen.items():
            found[folder] |= {name: _extended(found[folder][name], entry) for name in names}
    for library in libraries:
        _check_has_cases(library, found[library.folder])
    return found


def _of_bindings(library: Library, op: Operator) -> Matrix:
    """Few libraries have views or the rare dtypes, so only one that binds them gets their cases."""
    bindings = library.bindings.get(op.name, ())
    bound = {dtype for one in bindings for variables in one.bodies for dtype in variables}
    limits = (
        CallLimits(
            tuple(sorted(one.bodies)),
            one.entry.gradients,
            tuple(limit.when for limit in one.entry.unsupported),
        )
        for one in bindings
    )
    return Matrix(
        op.shapes,
        [dtype for dtype in ALL if dtype in bound and dtype not in COMMON],
        op.long,
        views=sorted({view for one in bindings for view in one.entry.views}),
        gradient_views=sorted(
            {view for one in bindings if one.entry.gradient_views for view in one.entry.views}
        ),
        forms=sorted({word for one in bindings for word in one.promises}),
        added=op.shapes if library.catalog.source_of(op.name) else (),
        tiled=op.tiled,
        limits=list(dict.fromkeys(limits)),
    )


def _extended(old: Matrix, entry: MatrixEntry) -> Matrix:
    return replace(
        old,
        shapes=list(dict.fromkeys([*old.shapes, *entry.shapes])),
        dtypes=sorted({*old.dtypes, *(dtype for dtype in entry.dtypes if dtype in COMMON)}),
        long=list(dict.fromkeys([*old.long, *entry.long])),
        tiled=list(dict.fromkeys([*old.tiled, *entry.tiled])),
        added=[*old.added, *entry.shapes, *entry.long, *entry.tiled],
    )


def _check_has_cases(library: Library, matrices: Mapping[str, Matrix]) -> None:
    defined = library.catalog.defined
    for name, op in defined.operators.items():
        given = replace(matrices[name], dtypes=ALL)
        try:
            if not any(any(calls(op, given, shape)) for shape in given.shapes):
                raise ValueError(f"{name} has no case, for any of its shapes and dtypes")
        except Exception as error:
            line = op.reference.__code__.co_firstlineno
            raise definitions.blamed(defined.paths[name], error, line) from None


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


def resolve_bench_shapes(
    layers: Layers, libraries: Sequence[Library]
) -> dict[Path, dict[str, Sequence[Shape]]]:
    """Those that the config gives, in place of the operators' own. A later entry wins."""
    found: dict[Path, dict[str, Sequence[Shape]]] = {one.folder: {} for one in libraries}
    for layer, selector, listed in layers.entries("bench_shapes"):
        with blamed_on(layer.document, ("bench_shapes", selector)):
            for folder, names in selecting.by_library(split_names(selector), libraries).items():
                found[folder] |= dict.fromkeys(names, listed)
            if not listed:
                raise ValueError("list at least one shape")
    return found
