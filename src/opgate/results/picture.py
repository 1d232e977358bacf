"""What a record keeps of a wrong output, for the report to draw."""

from dataclasses import dataclass

LEVELS = 9


@dataclass
class Picture:
    """A cell is a digit: 0 if none of its values is wrong, and up to 9 for the densest cell.

    Where values are wrong only together, the digits give their mean squared error instead. Each
    cell spans as many indices as the least power of two that lets the cells cover their axis.
    """

    output: str
    shape: list[int]
    axes: list[str]  # the cells along each axis; none for an axis of length 1
    plane: list[int]  # the two axes of `rows`, unless the output is a vector
    rows: list[str]
    points: list[tuple[float, float, bool]]  # a sample: wanted value, error, whether it is wrong
