"""Finding a template: in the user's folder, if it has one of that name, or else among ours."""

import traceback
from pathlib import Path
from typing import Any

from opgate import files

SHIPPED_PREFIX = "opgate"  # by which an override extends the template that it replaces

_folders = [files.TEMPLATES]


def use(own: Path | None) -> None:
    _folders[:] = filter(None, [own, files.TEMPLATES])


def read(name: str) -> str:
    return next(one / name for one in _folders if (one / name).is_file()).read_text("utf-8-sig")


def overrides(below: str = "") -> dict[str, str]:
    """The digest of each of the user's templates below a folder."""
    return files.tree_digests(_folders[0] / below, digest=files.text_digest) if _folders[1:] else {}


def blamed(error: Exception) -> str | None:
    """The line of the user's template that led to an error. Jinja puts those in the traceback."""
    frames = traceback.extract_tb(error.__traceback__) if _folders[1:] else []
    own = [one for one in frames if Path(one.filename).is_relative_to(_folders[0])]
    return f"{files.shown(Path(own[-1].filename))}:{own[-1].lineno}" if own else None


def loader(below: str = "") -> Any:
    from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader

    shipped = PrefixLoader({SHIPPED_PREFIX: FileSystemLoader(files.TEMPLATES)})
    return ChoiceLoader([FileSystemLoader([one / below for one in _folders], "utf-8-sig"), shipped])


def bytecode_cache(settings: str) -> Any:
    """`settings` stands for those of the environment, which a compiled template depends on."""
    import jinja2

    key = f"{settings} {jinja2.__version__}"

    class InMemo(jinja2.BytecodeCache):
        def load_bytecode(self, bucket: Any) -> None:
            if kept := files.memo.recalled(bucket.key, f"{key} {bucket.checksum}"):
                bucket.bytecode_from_string(kept)

        def dump_bytecode(self, bucket: Any) -> None:
            files.memo.keep(bucket.key, f"{key} {bucket.checksum}", bucket.bytecode_to_string())

    return InMemo()
