"""The order in which known issues are listed."""

from collections.abc import Iterable

# A fault that nobody is told of is worse than one that stops the program.
_GRAVEST_FIRST = (
    ("overrun", "input_modified", "unwritten"),
    ("value", "unrepeatable"),
    ("nonfinite",),
    ("crash", "timeout", "memory", "flood", "protocol"),
    ("accepted", "shape", "dtype"),
)


def gravity(kinds: Iterable[str], minor: bool) -> tuple[bool, int]:
    """A key to sort by: the serious first, and then by how an issue fails. An error is mildest."""
    ranks = (rank for kind in kinds for rank, own in enumerate(_GRAVEST_FIRST) if kind in own)
    return minor, min(ranks, default=len(_GRAVEST_FIRST))
