"""RMSNorm and the gated activations, with one program for each row."""

import numpy as np
from scipy.special import erf, expit

BUGS = {
    ("rms_norm", "forward"): """
        eps_outside_the_root eps_is_fixed mean_over_padded_width squares_in_float16
        narrow_lanes offset_ignored narrow_offset_weight only_one_block""",
    ("rms_norm", "backward"): """
        last_rows_lost narrow_weight_gradient offset_forgotten no_projection narrow_saved_scale""",
    ("add_rms_norm", "forward"): "statistic_without_residual",
    ("add_rms_norm", "backward"): "total_cotangent_lost",
    ("swiglu", "forward"): "halves_swapped exponential_overflows last_vector_lost",
    ("swiglu", "backward"): "slope_is_only_the_sigmoid",
    ("geglu", "forward"): "always_tanh",
}
STYLES = {
    "rms_norm": ["rounds_before_weight"],
    "add_rms_norm": ["rounds_before_weight"],
    "swiglu": ["rounds_activation"],
}
_LANES, _BLOCK, _ROWS = 32, 8192, 16


def _narrow_sum(how, parts):
    total = np.zeros(parts.shape[1:], np.float32)
    for part in parts:
        total = how.stored(total + part)
    return total


def _scale(how, x, eps):
    bug, width = how.bug, x.shape[-1]
    squares = how.stored(x * x) if bug == "squares_in_float16" else x * x
    squares = squares[..., :_BLOCK] if bug == "only_one_block" else squares
    if bug == "narrow_lanes":
        padded = np.pad(squares, [*[(0, 0)] * (x.ndim - 1), (0, -width % _LANES)])
        steps = padded.reshape(*x.shape[:-1], -(-width // _LANES), _LANES)
        squares = _narrow_sum(how, np.moveaxis(steps, -2, 0))
    width = 1 << (width - 1).bit_length() if bug == "mean_over_padded_width" else width
    mean = squares.sum(-1, keepdims=True) / width
    if bug == "eps_outside_the_root":
        return 1 / (np.sqrt(mean) + eps)
    return 1 / np.sqrt(mean + (1e-6 if bug == "eps_is_fixed" else eps))


def rms_norm(how, x, weight, *, eps, offset, statistic_of=None):
    bug, scale = how.bug, _scale(how, x if statistic_of is None else statistic_of, eps)
    factor = weight if bug == "offset_ignored" else offset + weight
    factor = how.stored(factor) if bug == "narrow_offset_weight" else factor
    unit = how.stored(x * scale) if how.style == "rounds_before_weight" else x * scale

    def backward(g):
        saved = how.stored(scale) if bug == "narrow_saved_scale" else scale
        unit, h = x * saved, g * (weight if bug == "offset_forgotten" else factor)
        along = 0 if bug == "no_projection" else (h * unit).mean(-1, keepdims=True)
        terms = (g * unit).reshape(-1, len(weight))
        if bug == "last_rows_lost" and len(terms) > _ROWS:
            terms = terms[: len(terms) - len(terms) % _ROWS]
        narrow = bug == "narrow_weight_gradient"
        return (h - unit * along) * saved, _narrow_sum(how, terms) if narrow else terms.sum(0)

    return unit * factor, backward


def add_rms_norm(how, x, residual, weight, **attrs):
    total = how.stored(x + residual) if how.style == "rounds_before_weight" else x + residual
    alone = x if how.bug == "statistic_without_residual" else None
    out, of_norm = rms_norm(how, total, weight, **attrs, statistic_of=alone)

    def backward(g, of_total):
        dx, dw = of_norm(g)
        dx = dx if how.bug == "total_cotangent_lost" else dx + of_total
        return dx, dx, dw

    return (out, total), backward


def swiglu(how, gate, up):
    bug = how.bug
    gate, up = (up, gate) if bug == "halves_swapped" else (gate, up)
    share = np.exp(gate) / (1 + np.exp(gate)) if bug == "exponential_overflows" else expit(gate)
    out = (how.stored(gate * share) if how.style == "rounds_activation" else gate * share) * up
    if bug == "last_vector_lost" and out.ndim and out.shape[-1] > 8:
        out[..., out.shape[-1] // 8 * 8 :] = 0
    slope = share if bug == "slope_is_only_the_sigmoid" else share * (1 + gate * (1 - share))
    return out, lambda g: (g * up * slope, g * gate * share)


def geglu(how, gate, up, *, approximate):
    if approximate == "tanh" or how.bug == "always_tanh":
        root = np.float32(np.sqrt(2 / np.pi))
        step = np.tanh(root * (gate + 0.044715 * gate**3))
        density = (1 - step**2) * root * (1 + 3 * 0.044715 * gate**2) / 2
    else:
        step = erf(gate / 2**0.5)
        density = np.exp(-(gate**2) / 2) / (2 * np.pi) ** 0.5
    share = (1 + step) / 2
    return gate * share * up, lambda g: (g * up * (share + gate * density), g * gate * share)


KERNELS = {"rms_norm": rms_norm, "add_rms_norm": add_rms_norm, "swiglu": swiglu, "geglu": geglu}
