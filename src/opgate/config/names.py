"""Names of builds and targets, and the entries that stand for several."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

NAME = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"


def check_name(name: str) -> str:
    """A name becomes a folder and a word of a command."""
    if not re.fullmatch(NAME, name) or len(name) > 100 or name == "all":
        raise ValueError(
            f"{name!r} cannot be a name: use up to 100 letters, digits, '.', '_', '+' and '-', "
            "and not the word 'all'"
        )
    return name


def crossed(name: str, axes: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, dict[str, str]]]:
    """One name for each combination of the listed values.

    A value goes where the name has `{axis}`, or else at its end if the axis lists several.
    """
    used = {axis: values for axis, values in axes.items() if values}
    for values in product(*used.values()):
        chosen, full = dict(zip(used, values, strict=True)), name
        for axis, value in chosen.items():
            if f"{{{axis}}}" in full:
                full = full.replace(f"{{{axis}}}", value)
            elif len(used[axis]) > 1:
                full += f"-{value}"
        yield check_name(full), chosen
