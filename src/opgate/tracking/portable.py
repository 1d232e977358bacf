"""Reads as they are kept beside results: with no folder of this machine's, and no secret."""

import json
import mmap
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from opgate import files
from opgate.tracking import reads
from opgate.tracking.reads import Reads

_LARGEST_SEARCHED = 1 << 20  # of the files outside the project


class Places:
    """Writes paths in terms of the folders of a run, and reads them back."""

    def __init__(self, outdir: Path, secrets: Sequence[str] = ()) -> None:
        self.outdir, self.here = outdir, str(Path.cwd())
        folders = {"<work>": str(outdir / "work"), "<project>": self.here}
        self._texts = folders | {f"<{files.digest(one)[:4]}>": one for one in secrets}
        self._names = {text: name for name, text in self._texts.items()}
        choices = [rf"(?<![\w./-]){re.escape(one)}(?![^/:'\"\s])" for one in folders.values()]
        self._found = re.compile("|".join([*choices, *map(re.escape, secrets)]))

    def portable(self, text: str) -> str:
        return self._found.sub(lambda found: self._names[found[0]], text)

    def local(self, text: str) -> str:
        return re.sub(r"<\w+>", lambda found: self._texts.get(found[0], found[0]), text)

    def encode(self, found: Reads, texts: Iterable[str], program: Path) -> bytes:
        """`texts` are all that the work was told. Any may name the project's folder in full.

        The work would then go back to that folder from a copy of the project, so its reads hold
        in this one only.
        """
        opened = (key[5:] for key in found.found if key.startswith("open:"))
        installed = str(self.outdir / "work" / "environments")
        own = [str(program), *(path for path in opened if not path.startswith(installed))]
        tied = any(self.here in text for text in texts) or any(
            _mentions(path, self.here) for path in own
        )
        content = {
            "reads": {self.portable(key): state for key, state in sorted(found.found.items())},
            "folder": files.digest(self.here) if tied else None,
        }
        return json.dumps(content, indent=0).encode()

    def unchanged(self, encoded: bytes) -> dict[str, str] | None:
        """The reads, if each would find now what it found then."""
        content = json.loads(encoded)
        found = {self.local(k): v for k, v in content["reads"].items()}
        here = content["folder"] in (None, files.digest(self.here))
        return found if here and not any(reads.changed(found, self.outdir)) else None


@cache
def _mentions(name: str, folder: str) -> bool:
    path = Path(name)
    with suppress(OSError, ValueError):  # an empty file cannot be mapped
        if path.is_file() and (name.startswith(folder) or path.stat().st_size < _LARGEST_SEARCHED):
            with (
                path.open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole,
            ):
                return whole.find(os.fsencode(folder)) >= 0
    return False
