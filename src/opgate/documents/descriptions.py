"""What each key of a user's file means: the docstring below its field."""

import ast
import inspect
from itertools import pairwise

from opgate.documents.fields import key_of


def own(kind: type) -> dict[str, str]:
    """By key, for the fields that a class describes itself."""
    (definition,) = ast.parse(inspect.getsource(kind)).body
    assert isinstance(definition, ast.ClassDef)
    return {
        key_of(ast.unparse(field.target)): " ".join(ast.literal_eval(after.value).split())
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def inherited(kind: type) -> dict[str, str]:
    """With those of its bases."""
    bases = (one for one in reversed(kind.__mro__) if one.__module__.startswith("opgate."))
    return {key: text for base in bases for key, text in own(base).items()}
