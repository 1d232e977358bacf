"""Tied extremes may share a gradient in any way, but the shares must add up to all of it.

Raising every input of one value by the same amount keeps ties tied, so the operator has a true
derivative in that direction. The gradients of those inputs must add up to it.
"""

from collections.abc import Sequence

import numpy as np

from opgate.dtypes import FORMATS, Array
from opgate.oracle.problem import Expected

FAULT = "the shares of tied values do not add up to the gradient"


def free(gradients: Sequence[Expected]) -> Array:
    """Which elements of all the gradients, in a row, may take any share."""
    return (
        _joined([(one.value != 0) & (4 * _bound(one) > np.abs(one.value)) for one in gradients]) > 0
    )


def wrongly_shared(
    inputs: Sequence[Array], tied: Array, even: Sequence[Expected], got: Sequence[Array]
) -> list[Array]:
    """For each gradient, its tied elements at those values whose gradients have a wrong total.

    `even` has the gradients that equal shares would give.
    """
    values, found = _joined(inputs), _joined(got)
    counted = np.isin(values, values[tied])
    groups = np.unique(values[counted], return_inverse=True)[1]
    epsilon = max(FORMATS[one.dtype].epsilon for one in even)
    errors = found - _joined([one.value for one in even])
    bounds = _joined(list(map(_bound, even))) + 2 * epsilon * np.abs(found)
    error, size, bound = (
        np.bincount(groups, one[counted]) for one in (errors, np.abs(errors), bounds)
    )
    # Adding up the errors rounds too, which shows where a float64 gradient has many ties.
    bound = bound + np.bincount(groups) * FORMATS["float64"].epsilon * size
    wrong = np.zeros(values.size, bool)
    wrong[counted] = (np.abs(error) > bound)[groups]
    masks = np.split(wrong & tied, np.cumsum([x.size for x in got])[:-1])
    return [mask.reshape(x.shape) for mask, x in zip(masks, got, strict=True)]


def _bound(expected: Expected) -> Array:
    return np.broadcast_to(0 if expected.bound is None else expected.bound, expected.value.shape)


def _joined(arrays: Sequence[Array]) -> Array:
    return np.concatenate([np.ravel(x).astype(np.float64) for x in arrays])
