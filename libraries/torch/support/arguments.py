"""Spells the catalog's operands and attributes as PyTorch takes them."""

import torch


def dimensioned(x, y):
    """Both with an axis, if one has any: a tensor of rank 0 has a weaker say in promotion."""
    return torch.atleast_1d(x, y) if x.ndim or y.ndim else (x, y)


def along(x, axis):
    """A tensor and a dimension, where an axis of None stands for the flattened tensor."""
    return (x.flatten(), 0) if axis is None else (x, axis)


def dims(x, axis):
    """A tuple of dimensions, where None stands for all."""
    return tuple(range(x.ndim)) if axis is None else (axis,) if isinstance(axis, int) else axis


def transposed(x, transpose):
    return x.mT if transpose else x


def last_axis_first(width):
    """F.pad's one list, from a pair for each axis."""
    return [side for pair in reversed(width) for side in pair]


def subscript(key, *tensors):
    rest = iter(tensors)

    def item(one):
        if isinstance(one, str):
            return next(rest) if one == "tensor" else ...
        return slice(*one) if isinstance(one, tuple) else one

    return tuple(map(item, key))


def stacked_product(a, b, addend, **scales):
    """mm or addmm for two matrices, and bmm or baddbmm for stacks, which take one batch axis."""
    if a.ndim == 2:
        return torch.mm(a, b) if addend is None else torch.addmm(addend, a, b, **scales)
    batch, a, b = a.shape[:-2], a.flatten(0, -3), b.flatten(0, -3)
    if addend is None:
        return torch.bmm(a, b).unflatten(0, batch)
    addend = addend.flatten(0, -3) if addend.ndim > 2 else addend
    return torch.baddbmm(addend, a, b, **scales).unflatten(0, batch)


def for_every_line(indices, x, axis, broadcast):
    """With `broadcast`, a view that repeats the indices. The CPU has kernels for just that."""
    shape = [-1 if dim == axis % x.ndim else size for dim, size in enumerate(x.shape)]
    return indices.expand(shape) if broadcast else indices
