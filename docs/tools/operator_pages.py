"""The operator reference: a page for each family of the catalog."""

import ast
import inspect
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from textwrap import dedent
from types import CodeType
from typing import Any

from opgate import files
from opgate.catalog import Catalog
from opgate.library.definition import definition
from opgate.results.grouping import group
from opgate.spec.case import format_shape
from opgate.spec.operator import Operator
from opgate.text import code, fenced, markdown_prose, markdown_text

NOTES = Path(__file__).with_name("notes")  # what holds for a whole family, and for all of them
CATALOG = (files.ROOT / "src/opgate/ops", files.LIBRARIES)
Function = Callable[..., Any]


def pages() -> Iterator[tuple[str, str]]:
    families = group(Catalog().everything.values(), lambda op: op.family)
    lines = [_note("index")]
    for family, ops in families.items():
        links = ", ".join(f"[{code(op.name)}]({family}.md#{op.name})" for op in ops)
        lines.append(f"**[{family}]({family}.md):** {links}")
        yield f"operators/{family}.md", "\n\n".join(filter(None, _family(family, ops))) + "\n"
    yield "operators/index.md", "\n\n".join(lines) + "\n"


def _note(name: str) -> str:
    return path.read_text("utf-8").strip() if (path := NOTES / f"{name}.md").exists() else ""


def _family(family: str, ops: Sequence[Operator]) -> Iterator[str]:
    yield f"# {family}"
    yield "[How to read this page](index.md)"
    yield _note(family)
    helpers: dict[Function, str] = {}  # each with its anchor
    for op in ops:
        yield from _operator(op)
        yield _uses(op.reference, helpers)
    yield "## Shared steps" * bool(helpers)
    done = 0
    while pending := list(helpers)[done:]:
        done += len(pending)
        for helper in pending:
            yield f'<a id="{helpers[helper]}"></a>'
            yield fenced(dedent(inspect.getsource(helper)).strip(), "python")
            yield _uses(helper, helpers)


def _operator(op: Operator) -> Iterator[str]:
    defined = definition(op)
    yield f"## {op.name}"
    yield code(defined.signature)
    paragraphs = (inspect.getdoc(op.reference) or "").split("\n\n")
    yield from map(markdown_prose, paragraphs)
    facts = {
        "Attributes": ", ".join(map(code, defined.attributes)),
        "Optional": ", ".join(map(code, op.optional)),
        **{name: ", ".join(valid) for name, valid in defined.dtypes.items()},
        "Accuracy": markdown_text(defined.accuracy) + ", with tails" * bool(op.tails),
        "Gradients": ", ".join(map(code, defined.gradients)) or "none",
        "Data": ", ".join([*op.data, *op.probes]),
        "Timed at": ", ".join(map(format_shape, op.bench_shapes)),
    }
    yield "\n".join(f"- **{name}:** {text}" for name, text in facts.items() if text)
    yield fenced(_body(op.reference), "python")


def _body(function: Function) -> str:
    """Without its decorator, its signature and its docstring."""
    source = dedent(inspect.getsource(function))
    (node,) = ast.parse(source).body
    assert isinstance(node, ast.FunctionDef)
    first = node.body[bool(ast.get_docstring(node))]
    return dedent("\n".join(source.splitlines()[first.lineno - 1 :]))


def _uses(function: Function, helpers: dict[Function, str]) -> str:
    """Links to the catalog's own functions that it calls, which it adds to the page's helpers."""
    known = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
    links = []
    for name in dict.fromkeys(_names(function.__code__)):
        one = known.get(name)
        if not inspect.isfunction(one) or one is function or one.__name__ == "<lambda>":
            continue
        if any(map((file := Path(inspect.getfile(one))).is_relative_to, CATALOG)):
            anchor = helpers.setdefault(one, f"step-{file.stem}-{name}")
            links.append(f"[{code(name)}](#{anchor})")
    return f"It uses {', '.join(links)}." * bool(links)


def _names(compiled: CodeType) -> Iterator[str]:
    yield from (*compiled.co_names, *compiled.co_freevars)
    for constant in compiled.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else ()
