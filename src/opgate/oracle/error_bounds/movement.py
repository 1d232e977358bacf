"""Steps that only move elements. One mechanism gives every such step its gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opgate.oracle.error_bounds.bounded import Bounded, is_traced, lift, plain, step
from opgate.oracle.error_bounds.sums import scatter_add


def rearranged(move: Callable[..., Any], *tensors: Any) -> Any:
    """Apply a NumPy function whose result holds only copies of elements, and zeros."""
    if not any(isinstance(x, Bounded) for x in tensors):
        return move(*tensors)
    operands = lift(*tensors)
    value = move(*(x.value for x in operands))
    if isinstance(value, list | tuple):
        parts = range(len(value))
        return [rearranged(lambda *xs, n=n: move(*xs)[n], *operands) for n in parts]
    moved = Bounded.moved(move, operands, value)
    if not any(map(is_traced, operands)):
        return moved

    def back(cotangent: Bounded) -> list[Any]:
        # Moving each element's own number shows where it went; 0 marks what came from nowhere.
        starts = np.cumsum([1, *(x.size for x in operands)])
        spans = [slice(*pair) for pair in zip(starts, starts[1:], strict=False)]  # noqa: RUF007
        numbers = np.arange(starts[-1])
        places = np.asarray(
            move(*(numbers[s].reshape(x.shape) for s, x in zip(spans, operands, strict=True)))
        )
        places = places.astype(np.int64)
        sums = scatter_add(cotangent[places > 0], places[places > 0], int(starts[-1]))
        return [np.reshape(sums[s], x.shape) for s, x in zip(spans, operands, strict=True)]

    return moved.following(operands, back)


def _of_one(function: Callable[..., Any]) -> None:
    @step(function.__name__)
    def rule(x: Any, *args: Any, **kwargs: Any) -> Any:
        return rearranged(lambda array: function(array, *map(plain, args), **kwargs), x)


def _of_several(function: Callable[..., Any]) -> None:
    @step(function.__name__)
    def rule(parts: Any, *args: Any, **kwargs: Any) -> Any:
        return rearranged(lambda *arrays: function(arrays, *args, **kwargs), *parts)


step("getitem")(lambda x, index: rearranged(lambda array: array[index], x))
for _name in (  # noqa: SIM905
    "reshape ravel transpose swapaxes moveaxis squeeze expand_dims broadcast_to atleast_1d "
    "atleast_2d atleast_3d copy tile repeat resize roll rot90 flip fliplr flipud take "
    "take_along_axis delete diag diagflat diagonal tril triu split array_split hsplit vsplit dsplit"
).split():
    _of_one(getattr(np, _name))
for _name in "stack concatenate hstack vstack dstack column_stack".split():  # noqa: SIM905
    _of_several(getattr(np, _name))


@step("pad")
def _pad(x: Bounded, width: Any, mode: Any = "constant", constant_values: float = 0) -> Any:
    """For the modes that copy: constant, edge, reflect, symmetric and wrap."""
    padded = rearranged(lambda array: np.pad(array, width, mode), x)
    if mode != "constant" or constant_values == 0:
        return padded
    return np.where(np.pad(np.ones(x.shape, bool), width), padded, constant_values)
