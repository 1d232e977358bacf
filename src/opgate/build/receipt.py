"""The record that a stage leaves of its work, by which the next run knows whether to redo it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from opgate import files
from opgate.results.run import BuildAttempt
from opgate.tracking import reads
from opgate.tracking.reads import Reads

NAME = "receipt.json"


@dataclass
class Receipt:
    key: str  # a digest of what was asked for
    state: Literal["built", "not_run", "error"]
    reason: str = ""
    identity: str = ""  # a digest of what came out; it names no path
    facts: dict[str, str] = field(default_factory=dict)
    watched: dict[str, str] = field(default_factory=dict)  # files made or loaded, by their digests
    reads: Reads = field(default_factory=Reads)
    env: dict[str, str] = field(default_factory=dict)  # what a worker needs to find them
    loaded: dict[str, str] = field(default_factory=dict)
    packages: list[str] = field(default_factory=list)
    attempts: list[BuildAttempt] = field(default_factory=list)

    def write(self, folder: Path) -> "Receipt":
        files.write(folder / NAME, json.dumps(self, default=vars), private=True)
        return self

    @classmethod
    def read(cls, folder: Path) -> "Receipt":
        try:
            data = json.loads((folder / NAME).read_bytes())
            attempts = [BuildAttempt(**one) for one in data["attempts"]]
            return cls(**data | {"attempts": attempts, "reads": Reads(**data["reads"])})
        except (OSError, ValueError, TypeError, KeyError):
            return cls("", "error", "its job did not finish; see the messages of the run")

    def holds_for(self, key: str, outdir: Path) -> bool:
        """Contents decide, never file times, which do not survive a move between machines."""
        return (
            self.key == key
            and self.reads.complete
            and watch(self.watched) == self.watched
            and not any(reads.changed(self.reads.found, outdir))
        )


def discard(folder: Path) -> None:
    """Call this before changing anything, so that half-done work never has a receipt."""
    (folder / NAME).unlink(missing_ok=True)


def watch(paths: Iterable[str | Path]) -> dict[str, str]:
    return {str(path): reads.content(path).partition(" ")[0] for path in paths}
