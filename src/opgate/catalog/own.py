"""Loading the operators and storage types of a library folder's `operators.py`."""

import sys
import traceback
import types
from dataclasses import dataclass
from pathlib import Path

from opgate import files
from opgate.errors import UserError
from opgate.files import shown
from opgate.spec.operator import Operator
from opgate.spec.storage import Storage
from opgate.tracking import audit, reads

FILE = "operators.py"
FAMILY = "custom"


@dataclass(frozen=True)
class Own:
    path: Path
    digest: str  # of the file, and of what it imports and reads as it loads
    operators: dict[str, Operator]
    storages: dict[str, Storage]


def load(path: Path) -> Own:
    module = types.ModuleType(f"_opgate_own_{files.digest(path)[:12]}")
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
    except Exception as error:
        raise blamed(path, error) from None
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = usual
    read = [files.text_digest(path), *sorted(map(_found, audit.touched))]
    audit.touched.clear()
    audit.touched.update(earlier)
    for name in set(sys.modules) - before - {module.__name__}:
        file = getattr(sys.modules[name], "__file__", None)
        if file and not audit.is_installed(file):
            del sys.modules[name]  # another folder may have a module of the same name
    values = vars(module).items()
    return Own(
        path,
        files.digest(read),
        {one.name: one for _, one in values if isinstance(one, Operator)},
        {name: one for name, one in values if isinstance(one, Storage)},
    )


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
