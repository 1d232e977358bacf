"""How MatMulNBits rounds activations at accuracy level 4, for the bindings that declare it."""

import numpy as np

from opgate.api import Storage


def _int8_by(block):
    """The largest size in each block of a row becomes 127. The last block may be short."""

    def spread(scales, shape):
        return np.reshape(scales, (*shape[:-1], -1)).repeat(block, -1)[..., : shape[-1]]

    def pack(x):
        scales = np.maximum.reduceat(abs(x), np.arange(0, x.shape[-1], block), -1) / 127
        levels = np.rint(x / spread(np.where(scales > 0, scales, 1), x.shape))
        return levels.astype(np.int8), {"scales": scales.ravel()}

    def unpack(data, shape, scales):
        return data.reshape(shape) * spread(scales, shape)

    return Storage(pack, unpack, attributes={"scales": tuple[float, ...]})


int8_by_16, int8_by_32, int8_by_64, int8_by_128, int8_by_256 = map(_int8_by, (16, 32, 64, 128, 256))
