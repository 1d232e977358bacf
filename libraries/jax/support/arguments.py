"""Spells the catalog's operands and attributes as JAX takes them."""

import jax.numpy as jnp
from jax import nn


def along(x, axis):
    """An array and an axis, where None stands for the flattened array."""
    return (x.ravel(), 0) if axis is None else (x, axis)


def subscript(key, *tensors):
    rest = iter(tensors)

    def item(one):
        if isinstance(one, str):
            return next(rest) if one == "tensor" else ...
        return slice(*one) if isinstance(one, tuple) else one

    return tuple(map(item, key))


def places_along(indices, axis):
    """The subscript that has `indices` along the axis, and each element's own place off it."""
    key = list(jnp.indices(indices.shape, sparse=True))
    key[axis] = indices
    return tuple(key)


def attention(q, k, v, mask, **settings):
    """JAX has places before heads, and takes a float mask as a bias."""
    if mask is not None:
        settings["mask" if mask.dtype == bool else "bias"] = mask
    return nn.dot_product_attention(*(x.swapaxes(1, 2) for x in (q, k, v)), **settings).swapaxes(
        1, 2
    )
