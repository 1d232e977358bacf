"""Whether a build may go on from its last tree, or must start from an empty one.

Ninja goes by file times, and by what the project declares. CMake keeps what it once found. So
they are trusted with one kind of change only: a newer source or header that just compilers read.
"""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from opgate import files
from opgate.build.cmake import Project
from opgate.tracking import reads
from opgate.tracking.reads import Reads

_COMPILER = re.compile(r"cc1(plus)?|(.*-)?clang(\+\+)?(-[\d.]+)?|s?ccache|nvcc|cicc|cudafe\+\+")


@dataclass
class Stamp:
    """What a tree was built from."""

    settings: str
    found: dict[str, str]  # as in `Reads`
    sources: list[str]  # the files that Ninja knows as sources or headers
    read_by_others: list[str]  # than compilers
    # Of the last build that succeeded:
    made: str = ""  # a digest of the package and the worker
    frame: str = ""  # of the worker's source but for its calls, until anything else changes
    identity: str = ""
    at: float = field(default_factory=time.time)

    def write(self, project: Project) -> None:
        files.write(_path(project), json.dumps(vars(self)))

    @classmethod
    def take(cls, project: Project) -> "Stamp | None":
        """Read and remove it, so that a build that is cut short leaves none."""
        try:
            stamp = cls(**json.loads(_path(project).read_bytes()))
            _path(project).unlink()
        except (OSError, ValueError, TypeError):
            return None
        return stamp

    def changes(self, outdir: Path) -> set[str]:
        return set(reads.changed(self.found, outdir))

    def allows(self, settings: str, changes: set[str]) -> bool:
        safe = set(self.sources) - set(self.read_by_others)

        def is_handled(key: str) -> bool:
            kind, _, name = key.partition(":")
            path = Path(name)
            # A project asks git for its revision anew each time that it is configured.
            if ".git" in path.parts:
                return True
            known = kind != "list" and name in safe
            return known and path.is_file() and path.stat().st_mtime > self.at

        return self.settings == settings and all(map(is_handled, changes))

    def carried(self, outdir: Path) -> Reads:
        """What the steps that are not run again have read, as it is now."""
        return Reads({key: reads.state(key, outdir) for key in self.found})


def read_by_others(opened: Mapping[str, set[str]]) -> set[str]:
    return {path for path, readers in opened.items() if not all(map(_COMPILER.fullmatch, readers))}


def _path(project: Project) -> Path:
    return project.tree / "opgate-stamp.json"
