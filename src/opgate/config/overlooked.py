"""Noticing a config file that the user means, and that a run would pass over."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from opgate.documents import reader
from opgate.errors import UserError
from opgate.files import shown

USUAL = "config.yaml"

_NEAR_MISS = re.compile(r"(?i)\.?(config|opgate)(\.ya?ml|\.json)+(\.txt)?|config\.txt")
_OUR_KEYS = re.compile(rb"""(?m)^\W{0,8}(targets|builds)["']? *:""")
_INSTEAD = "Otherwise opgate would verify its own libraries, and not yours"


def refuse_overlooked(shipped: Sequence[Path]) -> None:
    """Call this before falling back on the shipped targets."""
    here = Path.cwd()
    for path in (one for one in _candidates(here) if one not in shipped):
        if path.suffix != ".json" or _is_ours(path):
            raise UserError(
                f"{path.name} is not read: rename it to {USUAL}, or give it with --configfile. "
                f"{_INSTEAD}"
            )
    for folder in (here / "config", *here.parents):
        for path in (one for one in _candidates(folder) if one not in shipped and _is_ours(one)):
            remedy = f"run opgate in {folder}, or give" if folder in here.parents else "give"
            raise UserError(
                f"there is no {USUAL} here, but there is {shown(path)}: {remedy} "
                f"--configfile. {_INSTEAD}"
            )
    if (here / "bindings.yaml").is_file() and here.parent != shipped[-1].parent / "libraries":
        raise UserError(f"this is a library's folder, with no {USUAL} that names it. {_INSTEAD}")


def _candidates(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(path for path in folder.iterdir() if _NEAR_MISS.fullmatch(path.name))
    return []


def _is_ours(path: Path) -> bool:
    """Many programs have a config file. Only one with targets or builds is a project's."""
    with suppress(OSError), path.open("rb") as stream:
        return bool(_OUR_KEYS.search(stream.read(reader.MAX_BYTES)))
    return False
