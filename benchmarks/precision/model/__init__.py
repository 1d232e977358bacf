"""NumPy kernels of language models, built as GPU kernels are, with switches for their bugs."""

from dataclasses import dataclass

import numpy as np
from kernels.formats import DTYPES, rounded

from . import attention, cross_entropy, products, rope, rows

_MODULES = (attention, rows, rope, cross_entropy, products)
BY_OPERATOR = {op: kernel for module in _MODULES for op, kernel in module.KERNELS.items()}
# By operator and pass, the bugs' names. One that only float16 can have ends in `float16`.
BUGS = {key: names.split() for module in _MODULES for key, names in module.BUGS.items()}
# By operator, further honest ways to compute it.
STYLES = {op: names for module in _MODULES for op, names in module.STYLES.items()}


@dataclass(frozen=True)
class ModelKernel:
    op: str
    dtype: str
    bug: str = ""
    style: str = ""

    def stored(self, x):
        return rounded(x, self.dtype)

    def __call__(self, *inputs, **attrs):
        """The results, and a function from their cotangents to the gradients, still in float32."""
        with np.errstate(all="ignore"):
            results, backward = BY_OPERATOR[self.op](self, *map(_widened, inputs), **attrs)
            results = results if isinstance(results, tuple) else (results,)
            results = [self._output(place, np.asarray(y)) for place, y in enumerate(results)]

        def gradients(cotangents):
            with np.errstate(all="ignore"):
                return backward(*map(_widened, cotangents))

        return results, gradients

    def _output(self, place, y):
        wide = (self.op, place) == ("attention_logsumexp", 1)
        return y.astype(np.float32 if wide else DTYPES[self.dtype])


def _widened(x):
    return x if x is None or x.dtype.kind in "biu" else np.asarray(x, np.float32)
