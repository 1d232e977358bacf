"""A digest of the code behind each operator, so that an edit re-verifies only what it affects."""

import ast
import json
import sys
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from opgate import codebase, files, ops
from opgate.spec.operator import Operator


def of_operator(op: Operator, cache_folder: Path) -> str:
    """Hash the operator's definition and every top-level definition that it leads to.

    Comments and layout do not count. Code outside `ops` is shared by all operators, and is hashed
    whole by the caller. Parsing is slow, so the digests are read from the folder if it has them.
    """
    return _digests_in(op.reference.__module__, cache_folder)[op.name]


def save(operators: Iterable[Operator], cache_folder: Path) -> None:
    for module in {
        op.reference.__module__ for op in operators if _is_ours(op.reference.__module__)
    }:
        content = json.dumps(_digests_in(module, cache_folder)).encode()
        files.cached(cache_folder / module, _cache_key(), partial(bytes, content))


@cache
def _digests_in(module: str, cache_folder: Path) -> dict[str, str]:
    if saved := files.recalled(cache_folder / module, _cache_key()):
        return dict(json.loads(saved))
    found = (one for one in vars(sys.modules[module]).values() if isinstance(one, Operator))
    return {op.name: _operator_digest(op) for op in found}


def _cache_key() -> str:
    return files.digest(codebase.of_catalog(), sys.version)


def _operator_digest(op: Operator) -> str:
    home, name = op.reference.__module__, op.reference.__name__
    # One that is made by code, and not by decorating its reference, depends on its whole module.
    decorated = vars(sys.modules[home]).get(name) is op and name in _definitions(home)
    return _digest(home, (name, "") if decorated else tuple(_definitions(home)))


@cache
def _digest(home: str, names: tuple[str, ...]) -> str:
    reached: dict[str, str] = {}
    pending = [(home, name) for name in names]
    while pending:
        module, name = pending.pop()
        if f"{module}:{name}" not in reached:
            text, uses = _definitions(module).get(name, ("", set()))
            reached[f"{module}:{name}"] = text
            pending += uses
    return files.digest(sorted((key, text) for key, text in reached.items() if text))


@cache
def _definitions(module: str) -> dict[str, tuple[str, set[tuple[str, str]]]]:
    """Each top-level name's code and the names it uses. Other statements go under ''."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    found: dict[str, tuple[str, set[tuple[str, str]]]] = {}

    def add(name: str, text: str, uses: set[tuple[str, str]]) -> None:
        known_text, known_uses = found.get(name, ("", set()))
        found[name] = known_text + text, known_uses | uses

    modules: dict[str, str] = {}  # those of `ops` that it imports, by their names here
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.ImportFrom | ast.Import):
            origin = getattr(statement, "module", None) or ""
            for alias in statement.names:
                if _is_ours(origin) and f"{origin}.{alias.name}" in sys.modules:
                    modules[alias.asname or alias.name] = f"{origin}.{alias.name}"
                add(alias.asname or alias.name, f"{origin}.{alias.name}", _imported(origin, alias))
            continue
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            defined = [statement.name]
        else:
            defined = [node.id for node in names if isinstance(node.ctx, ast.Store)]
        for name in defined or [""]:
            add(name, ast.dump(statement), _uses(statement, module, modules))
    return found


def _uses(statement: ast.stmt, module: str, modules: dict[str, str]) -> set[tuple[str, str]]:
    """`families.unary` uses that one definition, and not all of its module."""
    nodes = list(ast.walk(statement))
    dotted = {
        node.value: (modules[node.value.id], node.attr)
        for node in nodes
        if isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.value.id in modules
    }
    names = (node for node in nodes if isinstance(node, ast.Name))
    found = {dotted.get(node, (module, node.id)) for node in names}
    return found | {(home, "") for home, _ in found}


def _is_ours(module: str) -> bool:
    return f"{module}.".startswith(f"{ops.__name__}.")


def _imported(origin: str, alias: ast.alias) -> set[tuple[str, str]]:
    if not _is_ours(origin):
        return set()
    if (module := f"{origin}.{alias.name}") in sys.modules:
        return {(module, name) for name in _definitions(module)}
    return {(origin, alias.name), (origin, "")}
