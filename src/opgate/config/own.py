"""Checking what users add to opgate itself: their operators and their templates."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import jinja2
import numpy as np

from opgate import catalog, files
from opgate.cases import matrix
from opgate.cases.matrix import Matrix
from opgate.catalog import own
from opgate.config.layers import Layers
from opgate.errors import UserError, unknown
from opgate.library import load as libraries
from opgate.oracle.gradient import Backward, expect_gradients
from opgate.spec.operator import Operator

_NO_GRADIENT = "\n  If no library of yours needs its gradient, give it differentiable=False."


def operator_files(layers: Layers) -> list[Path]:
    """Those of every configured library. They must be known before any binding or selection."""

    def found() -> Iterator[Path]:
        builds, targets = layers.last("builds"), layers.last("targets")
        named = [(builds, one.library) for one in builds.config.builds.values()]
        named += [(targets, str(one.get("library"))) for one in targets.config.targets.values()]
        for layer, name in named:
            with suppress(ValueError):  # it is told later, with its line
                yield libraries.locate(name.strip(), layer.base) / own.FILE

    return [path for path in dict.fromkeys(found()) if path.is_file()]


def try_out(op: Operator, given: Matrix) -> None:
    """Run a user's reference once, so that a mistake is told now and at its line."""
    path, hint = catalog.owner(op.name).path, ""  # type: ignore[union-attr]
    try:
        for name, attribute in op.attributes.items():
            if attribute.annotation is attribute.empty:
                raise TypeError(f"give the attribute {name} a type, such as `{name}: float`")
        if not (cases := matrix.cases(op, given)):
            raise ValueError(f"{op.name} has no case, for any of its shapes and dtypes")
        forward = [case for case in cases if not case.grad]
        case = min(
            forward,
            key=lambda one: (abs(matrix.largest_input(one) - 15), one.dtypes != ("float32",)),
        )
        op.check_call(case.dtypes, case.attrs)
        problem = op.problem(case.dtypes, inputs := op.draw(case, 0), case.attrs)
        outputs = [(one.dtype, one.value.shape) for one in op.accuracy.expect(problem)]
        if any(op.differentiated(case.dtypes, len(inputs))):
            hint, requests = _NO_GRADIENT, op.requests(case.dtypes, len(inputs), "write")
            backward = Backward.draw(np.random.default_rng(0), requests, inputs, outputs)
            expect_gradients(problem, backward, own_loss=False)
    except Exception as error:
        raise own.blamed(path, error, op.reference.__code__.co_firstlineno, hint) from None


def templates(name: str) -> Path:
    """A folder of templates, each of which takes the place of the shipped one of its name."""
    if not (folder := Path(name).expanduser().resolve()).is_dir():
        raise ValueError(f"there is no folder {name}")
    shipped = files.tree_digests(files.TEMPLATES)
    for own_name in files.tree_digests(folder):
        path = folder / own_name
        if path.name.startswith("."):
            continue
        if own_name not in shipped:
            raise ValueError(unknown("template", own_name, shipped))
        try:
            text = path.read_text("utf-8-sig")
            if path.suffix == ".j2":
                jinja2.Environment().parse(text)
        except jinja2.TemplateSyntaxError as error:
            raise UserError(f"{files.shown(path)}:{error.lineno}: {error.message}") from None
        except UnicodeError:
            raise UserError(f"{files.shown(path)}: save it as UTF-8 text") from None
    return folder
