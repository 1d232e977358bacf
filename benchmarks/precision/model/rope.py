"""Rotary position embedding, with angles in float32."""

import numpy as np

BUGS = {
    ("rope", "forward"): """
        stale_table positions_count_from_zero positions_of_first_batch positions_in_16_bits
        narrow_frequencies narrow_angles always_halves frequencies_of_whole_head rest_not_copied""",
    ("rope", "backward"): "turns_the_same_way",
}
STYLES = {"rope": ["running_product", "by_logarithm"]}
_TABLES = {}


def _frequencies(how, pairs, size, base):
    size = size if how.bug == "frequencies_of_whole_head" else 2 * pairs
    exponents, base = np.arange(pairs, dtype=np.float32) * -2 / size, np.float32(base)
    if how.style == "running_product":
        return np.cumprod([1, *[base ** np.float32(-2 / size)] * (pairs - 1)], dtype=np.float32)
    found = np.exp(exponents * np.log(base)) if how.style == "by_logarithm" else base**exponents
    if how.bug == "stale_table":
        return _TABLES.setdefault((how, pairs), found)
    return how.stored(found) if how.bug == "narrow_frequencies" else found


def rope(how, x, positions, cos=None, sin=None, *, base, interleaved, rotary):
    bug, pairs = how.bug, (rotary or x.shape[-1]) // 2
    positions = {
        "positions_count_from_zero": np.arange(positions.shape[1])[None],
        "positions_of_first_batch": positions[:1],
        "positions_in_16_bits": positions.astype(np.uint16),
    }.get(bug, positions)[:, None]
    if cos is None:
        angles = positions[..., None].astype(np.float32) * _frequencies(
            how, pairs, x.shape[3], base
        )
        angles = how.stored(angles) if bug == "narrow_angles" else angles
        cos, sin = np.cos(angles), np.sin(angles)
    else:
        cos, sin = cos[positions], sin[positions]
    first, second = slice(pairs), slice(pairs, 2 * pairs)
    if interleaved and bug != "always_halves":
        first, second = slice(0, 2 * pairs, 2), slice(1, 2 * pairs, 2)

    def turned(x, sin):
        out, a, b = x * (bug != "rest_not_copied"), x[..., first], x[..., second]
        out[..., first], out[..., second] = a * cos - b * sin, a * sin + b * cos
        return out

    return turned(x, sin), lambda g: [turned(g, sin if bug == "turns_the_same_way" else -sin)]


KERNELS = {"rope": rope}
