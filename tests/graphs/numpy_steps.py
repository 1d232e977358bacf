"""Each step of a graph in plain NumPy, whose views and writes are real ones."""

STEPS = {
    **{name: f"np.{name}({{0}})" for name in ("exp", "tanh", "sin", "cos", "log", "sqrt", "copy")},
    **{name: f"np.{name}({{0}}, {{1}})" for name in ("maximum", "minimum", "full_like")},
    **{name: f"np.{name}({{0}}, {{1}}, keepdims={{2}})" for name in ("max", "min", "mean")},
    "erf": "special.erf({0})",
    "sigmoid": "special.expit({0})",
    "softmax": "special.softmax({0}, {1})",
    "relu": "np.maximum({0}, 0)",
    "rsqrt": "{0} ** -0.5",
    "atan2": "np.arctan2({0}, {1})",
    "select": "np.where({0} > 0, {1}, {2})",
    "widen": "{0}.astype('int64')",
    "sum": "wide({0}).sum({1}, keepdims={2})",
    "cumsum": "wide({0}).cumsum({1})",
    "expand": "np.broadcast_to({0}, {1}.shape)",
    "flip": "np.flip({0}, {1}).copy()",
    "roll": "np.roll({0}, {1}, {2})",
    "concat": "np.concatenate([{0}, {1}], {2})",
    "pad": "np.pad({0}, [(0, 0)] * ({0}.ndim - 1) + [({1}, {2})])",
    "take_rows": "{0}[np.roll(np.arange(len({0})), {1})]",
    "put_rows": "{0}[np.roll(np.arange(len({0})), {2})] = {1}",
}

PRELUDE = """
import math
import numpy as np
from scipy import special

def wide(x):
    return x if x.dtype.kind == "f" else x.astype("int64")
"""
