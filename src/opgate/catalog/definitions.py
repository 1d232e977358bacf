"""Loading the operators and storage types that a library's folder defines."""

import sys
import traceback
import types
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgate import files
from opgate.errors import UserError
from opgate.files import shown
from opgate.spec.operator import Operator
from opgate.spec.storage import Storage
from opgate.tracking import audit, reads

USUAL_FILE = "operators.py"


@dataclass(frozen=True)
class Definitions:
    digest: str  # of the files, and of what they import and read as they load
    operators: dict[str, Operator]
    storages: dict[str, Storage]
    paths: dict[str, Path]  # by operator, the file that defines it


def load(paths: Sequence[Path]) -> Definitions:
    operators, storages, homes = dict[str, Operator](), dict[str, Storage](), dict[str, Path]()
    read = []
    for path in paths:
        names, digests = _run(path)
        read.append(digests)
        storages |= {name: one for name, one in names.items() if isinstance(one, Storage)}
        for name, op in {op.name: op for op in names.values() if isinstance(op, Operator)}.items():
            # A file may import an operator from another of these.
            if _origin(operators.setdefault(name, op)) != _origin(op):
                raise UserError(f"{shown(path)} defines {name}, and so does {shown(homes[name])}")
            homes.setdefault(name, path)
    return Definitions(files.digest(read), operators, storages, homes)


def _origin(op: Operator) -> tuple[str, int]:
    return op.reference.__code__.co_filename, op.reference.__code__.co_firstlineno


def _run(path: Path) -> tuple[dict[str, Any], list[str]]:
    """What the file defines, and digests of it and of what it read."""
    module = types.ModuleType(f"_opgate_operators_{files.digest(path)[:12]}")
    module.__file__, before = str(path), set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    audit.follow(path)
    earlier = dict(audit.touched)
    audit.touched.clear()
    # Python would take a helper's bytecode for current after an edit in the same second.
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        return vars(module), [files.text_digest(path), *sorted(map(_found, audit.touched))]
    except Exception as error:
        raise blamed(path, error) from None
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = usual
        audit.touched.clear()
        audit.touched.update(earlier)
        for name in set(sys.modules) - before - {module.__name__}:
            file = getattr(sys.modules[name], "__file__", None)
            if file and (Path(file).parent == path.parent or not audit.is_installed(file)):
                del sys.modules[name]  # another folder may have a module of the same name


def _found(key: str) -> str:
    kind, _, name = key.partition(":")
    return files.text_digest(Path(name)) if kind == "open" else reads.state(key, Path(name, "?"))


def blamed(path: Path, error: Exception, line: int | None = None, hint: str = "") -> UserError:
    """The error, at the last line of the user's file that led to it."""
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename == str(path)]
    line = frames[-1].lineno if frames else getattr(error, "lineno", line)
    text = error.msg if isinstance(error, SyntaxError) else error
    return UserError(
        f"{shown(path)}{f':{line}' if line else ''}: {type(error).__name__}: {text}{hint}"
    )
