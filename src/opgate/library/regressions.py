"""Regression cases: files in a library's `regressions/`, each with one case's literal inputs."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from opgate import dtypes, files
from opgate.cases import sizes
from opgate.catalog import Catalog
from opgate.documents import reader
from opgate.documents.check import checked
from opgate.documents.fields import FORMAT
from opgate.dtypes import FLOATS, Array
from opgate.errors import UserError
from opgate.library.bindings import blamed_on
from opgate.library.issues import literal
from opgate.library.model import Binding, Library, Regression
from opgate.library.schema import RegressionFile
from opgate.spec.case import format_shape, parse_shape
from opgate.spec.program import Program

FOLDER = "regressions"


def read(path: Path, bindings: Mapping[str, Sequence[Binding]], catalog: Catalog) -> Regression:
    document = reader.read(path)
    entry = checked(RegressionFile, document, document.data)
    if not re.fullmatch(r"[\w.-]+", path.stem):
        raise document.error((), "name this file with letters, digits, '.', '_' and '-' only")
    with blamed_on(document, ("case",)):
        program = catalog.program(entry.case)
        for step in program.steps:
            asked = step.dtypes, step.grad, None, step.form
            if not any(one.takes(*asked) for one in bindings.get(step.op, ())):
                raise ValueError(f"the library has no binding for {step.id}")
    inputs: list[list[Array]] = [[] for _ in program.steps]
    for place, tensor in enumerate(entry.inputs):
        with blamed_on(document, ("inputs", place)):
            if tensor.step > len(inputs):
                raise ValueError(f"the case has no step {tensor.step}")
            step, own = program.steps[tensor.step - 1], inputs[tensor.step - 1]
            dtype = catalog.operator(step.op).input_dtypes(step.dtypes, len(own) + 1)[-1]
            shape = parse_shape(tensor.shape)
            if len(tensor.values) != math.prod(shape):
                raise ValueError(f"{len(tensor.values)} values do not fill {tensor.shape}")
            own.append(literal(tensor.values, dtype).reshape(shape))
    for step, own in zip(program.steps, inputs, strict=True):
        needed = sum(x.default is x.empty for x in catalog.operator(step.op).tensors)
        if len(own) < needed:
            raise document.error(("inputs",), f"{step.op} needs {needed}, and has {len(own)}")
        with blamed_on(document, ("case",)):
            sizes.check_inputs(catalog.operator(step.op), step.id, own, step.attrs)
    return Regression(path.stem, program, entry.seed, inputs, files.digest(entry))


def keep(library: Library, program: Program, seed: int) -> Path:
    """Write the case's file. Its inputs are written out, so that no later recipe changes them."""
    lines = [f"format: {FORMAT}", "case: >-", f"  {program.id}", f"seed: {seed}"]
    tensors = [
        (number, x)
        for number, step in enumerate(program.steps, 1)
        for x in library.catalog.operator(step.op).draw(step, seed)
    ]
    too_large = UserError(f"the inputs are past a file's limit of {reader.MAX_BYTES >> 20} MiB")
    if sum(x.size for _, x in tensors) > reader.MAX_BYTES // 2:
        raise too_large
    lines += ["inputs:"] * bool(tensors)
    for number, x in tensors:
        lines += [f"  - step: {number}", f"    shape: {format_shape(x.shape)}"]
        lines += ["    values: >-", *_rows(x)] if x.size else []
    if len(text := "\n".join([*lines, ""])) > reader.MAX_BYTES:
        raise too_large
    path = library.folder / FOLDER / f"{program.steps[-1].op}-{files.digest(text)[:8]}.yaml"
    try:
        if not path.exists():
            files.write(path, text)
    except OSError as error:
        raise UserError(f"cannot write {files.shown(path)}: {error.strerror}") from None
    return path


def _rows(x: Array) -> list[str]:
    flat = x.reshape(-1) if dtypes.name_of(x) in FLOATS else dtypes.widened(x.reshape(-1))
    rows = textwrap.wrap(" ".join(map(dtypes.spelled, flat)), 94, break_on_hyphens=False)
    return [f"      {row}" for row in rows]
