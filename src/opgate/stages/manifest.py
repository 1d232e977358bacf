"""A shard's manifest: which results its job vouches for. The merge reports no others."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from opgate import files


@dataclass
class Manifest:
    run: str = ""  # the run that wrote it
    results: dict[str, str] = field(default_factory=dict)  # each operator's fingerprint
    verified: list[str] = field(default_factory=list)  # those that it ran; the rest were current
    lost: str = ""  # how its job ended, if that was early

    def write(self, path: Path) -> None:
        files.write(path, json.dumps(asdict(self), indent=1))

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        try:
            found = cls(**json.loads(path.read_bytes()))
            return cls(found.run, dict(found.results), list(found.verified), found.lost)
        except (OSError, ValueError, TypeError):
            return cls()
