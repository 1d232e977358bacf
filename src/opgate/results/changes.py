"""How one run differs from another."""

from dataclasses import dataclass, field
from typing import Literal

Sort = Literal["new_failure", "mended", "lost", "drifted"]
TITLES: dict[Sort, str] = {
    "new_failure": "New failures",
    "mended": "Mended",
    "lost": "No longer run",
    "drifted": "Less accurate, but passing",
}
RATIO_SCALE = 1000  # error ÷ bound is compared and drawn in thousandths


@dataclass
class Change:
    """The cases of one call and check that changed alike."""

    sort: Sort
    target: str
    op: str
    call: str
    check: str
    cases: list[str]
    detail: str  # of the first case
    excuse: str = ""  # the known issue of a new failure, or why a loss is acknowledged


@dataclass
class RunDiff:
    old: str
    new: str
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was not compared, and why
    # By target and operator: the old error ÷ bound of each record in the order of `by_check`, in
    # thousandths and with commas. It is blank unless both passed, and "=" where it is unchanged.
    margins: dict[str, dict[str, str]] = field(default_factory=dict)

    def of(self, sort: Sort) -> list[Change]:
        return [one for one in self.changes if one.sort == sort]

    @property
    def unacknowledged(self) -> list[Change]:
        return [one for one in self.of("lost") if not one.excuse]


def count(changes: list[Change]) -> int:
    return sum(len(one.cases) for one in changes)
