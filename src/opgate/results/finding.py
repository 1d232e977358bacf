"""What a check finds: a record, before it is told whose it is."""

from dataclasses import dataclass, field

from opgate.results.picture import Picture
from opgate.results.record import Kind, Status, Worst


@dataclass
class Finding:
    status: Status
    message: str = ""
    kind: Kind | None = None
    error_ratio: float | None = None
    resolution: float | None = None
    worst: Worst | None = None
    picture: Picture | None = None
    signal: str | None = None
    stderr: str = ""
    issues: list[str] = field(default_factory=list)
