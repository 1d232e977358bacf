"""Sums and matrix products, in the order and the formats that the options give."""

import math

import numpy as np

from .formats import DTYPES, rounded, truncated

_SPLITS = 8
_FEW_SUMS = 512  # up to so many, a product's blocks are all computed at once


def running(terms, name):
    """Every partial sum along the last axis, each rounded to the format."""
    narrow = terms.astype(DTYPES[name])
    if name == "float32" or np.array_equal(narrow.astype(np.float32), terms, equal_nan=True):
        return np.add.accumulate(narrow, -1, narrow.dtype).astype(np.float32)
    sums, last = np.empty(terms.shape, narrow.dtype), np.float32(0)
    for place in range(terms.shape[-1]):
        sums[..., place] = last + terms[..., place]
        last = sums[..., place]
    return sums.astype(np.float32)


def in_blocks(terms, size):
    """The last axis as two, (blocks, size), padded with zeros."""
    *outer, length = terms.shape
    count = -(-length // size)
    padded = np.zeros((*outer, count * size), terms.dtype)
    padded[..., :length] = terms
    return padded.reshape(*outer, count, size)


def _pairwise(terms, name):
    if name == "float32":
        return np.ascontiguousarray(terms).sum(-1)
    while terms.shape[-1] > 1:
        pairs = in_blocks(terms, 2)
        terms = rounded(pairs[..., 0] + pairs[..., 1], name)
    return terms[..., 0]


def _kept(how, length):
    return length - length % how.tile if 0 < how.tile < length else length


def total(how, terms):
    """The sum along the last axis, which stays with a size of 1."""
    length = _kept(how, terms.shape[-1])
    terms, name = terms[..., :length], how.accumulator
    if not terms.size:
        return np.zeros((*terms.shape[:-1], 1), np.float32)
    match how.order:
        case "serial":
            sums = running(terms, name)[..., -1]
        case "blocked" | "tensor_core":
            sums = running(in_blocks(terms, min(how.block, length)).sum(-1), name)[..., -1]
        case "lanes":
            lanes = in_blocks(terms, min(how.block, length)).swapaxes(-1, -2)
            sums = _pairwise(running(lanes, name)[..., -1], name)
        case "split":
            sums = rounded(in_blocks(terms, -(-length // _SPLITS)).sum(-1), how.partials).sum(-1)
        case _:
            sums = _pairwise(terms, name)
    return np.asarray(sums)[..., None]


def total_to(how, terms, shape):
    """The sum over the axes along which `shape`, of the same rank, is broadcast."""
    axes = [axis for axis, size in enumerate(shape) if size == 1]
    last = np.moveaxis(terms, axes, range(-len(axes), 0))
    length = math.prod(terms.shape[axis] for axis in axes)
    return total(how, last.reshape(math.prod(shape), length)).reshape(shape)


def product(how, a, b):
    """a @ b, for operands of one rank. The order `pairwise` leaves it to BLAS."""
    depth = _kept(how, a.shape[-1])
    a, b = rounded(a[..., :depth], how.inputs), rounded(b[..., :depth, :], how.inputs)
    if how.order == "pairwise" or not (a.size and b.size):
        return a @ b
    size = {"serial": 1, "split": -(-depth // _SPLITS)}.get(how.order, min(how.block, depth))
    a = np.ascontiguousarray(np.moveaxis(in_blocks(a, size), -2, 0))
    b = np.ascontiguousarray(np.moveaxis(in_blocks(b.mT, size), -2, 0).mT)
    times, sums = np.multiply if size == 1 else np.matmul, np.float32(0)
    if how.order == "split":
        return rounded(a @ b, how.partials).sum(0)
    if how.order == "tensor_core":
        for left, right in zip(a.astype(np.float64), b.astype(np.float64), strict=True):
            sums = truncated(sums + left @ right, "float32")
        return sums
    if (first := times(a[0], b[0])).size <= _FEW_SUMS:
        return running(np.moveaxis(times(a, b), 0, -1), how.accumulator)[..., -1]
    sums = rounded(first, how.accumulator)
    for left, right in zip(a[1:], b[1:], strict=True):
        sums = rounded(sums + times(left, right), how.accumulator)
    return sums
