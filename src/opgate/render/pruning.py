"""Cutting a Python prelude down to what one call needs."""

import ast

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Assign)


def needed_by(users: str, source: str) -> str:
    """The source without the definitions that neither `users` nor its set-up code lead to."""
    statements = [one for one in ast.parse(source).body if not _is_docstring(one)]
    kept = {n for n, one in enumerate(statements) if not _defined(one)}
    while True:
        used = _names(ast.parse(users)).union(*(_names(statements[n]) for n in kept))
        reached = kept | {n for n, one in enumerate(statements) if _defined(one) & used}
        if reached == kept:
            break
        kept = reached
    lines, parts = source.splitlines(), []
    for statement in (statements[n] for n in sorted(kept)):
        first = min(one.lineno for one in (statement, *getattr(statement, "decorator_list", ())))
        text = "\n".join(lines[first - 1 : statement.end_lineno])
        spaced = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        parts.append(f"\n\n{text}\n\n" if spaced else text)
    return "\n".join(parts).replace("\n\n\n\n\n", "\n\n\n").strip()


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _defined(statement: ast.stmt) -> set[str]:
    """The names of a statement that does nothing but define them."""
    if isinstance(statement, ast.Assign):
        plain = [target.id for target in statement.targets if isinstance(target, ast.Name)]
        return set(plain) if len(plain) == len(statement.targets) else set()
    # A decorator may register what it decorates, for use by a name in a string.
    if isinstance(statement, _DEFINITIONS) and not getattr(statement, "decorator_list", None):
        return {getattr(statement, "name", "")}
    return set()


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
