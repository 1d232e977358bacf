"""Products with quantised operands, and with the matrices of experts."""

import numpy as np

BUGS = {
    ("quantized_linear", "forward"): """
        last_block_has_the_scale_before zero_point_off_by_one nibbles_swapped short_block_lost
        narrow_sum_of_tiles""",
    ("scaled_mm", "forward"): """
        one_block_has_its_neighbours_scale row_scales_of_first_row bias_is_scaled
        narrow_before_scaling""",
    ("grouped_mm", "forward"): "empty_group_shifts_the_weights tile_crosses_a_group",
    ("grouped_mm", "backward"): "empty_group_not_zeroed",
}
STYLES = {"quantized_linear": ["weights_to_16_bits"]}
_TILE = 32


def _of_blocks(scale, length, block):
    """Each column's own."""
    return np.repeat(scale, block, 1)[:, :length] if block else np.reshape(scale, (-1, 1))


def quantized_linear(how, x, w, scale, zero_point=None, *, block, bits):
    bug, length, w = how.bug, w.shape[1], w.astype(np.float32)
    if bug == "last_block_has_the_scale_before" and block and scale.shape[1] > 1:
        scale = np.concatenate([scale[:, :-1], scale[:, -2:-1]], 1)
    if bug == "nibbles_swapped" and bits == 4:
        w = w[:, np.minimum(np.arange(length) ^ 1, length - 1)]
    if zero_point is not None:
        w = w - _of_blocks(zero_point, length, block) - (bug == "zero_point_off_by_one")
    w = w * _of_blocks(scale, length, block)
    w = how.stored(w) if how.style == "weights_to_16_bits" else w
    length -= length % block if bug == "short_block_lost" and block else 0
    out = np.zeros((len(x), len(w)), np.float32)
    for start in range(0, length, _TILE):
        out += x[:, start : start + _TILE] @ w[:, start : start + _TILE].T
        out = how.stored(out) if bug == "narrow_sum_of_tiles" else out
    return out, None


def scaled_mm(how, x, w, x_scale, w_scale, bias=None, *, scaling, block):
    bug, x, w = how.bug, x.astype(np.float32), w.astype(np.float32)
    if scaling != "block":
        x_scale = x_scale[:1] if bug == "row_scales_of_first_row" and x_scale.ndim else x_scale
        out = how.stored(x @ w.T) if bug == "narrow_before_scaling" else x @ w.T
        if bug == "bias_is_scaled" and bias is not None:
            return (out + bias) * x_scale * w_scale.T, None
        out = out * x_scale * w_scale.T
    else:
        out, w_scale = np.zeros((len(x), len(w)), np.float32), w_scale.copy()
        if bug == "one_block_has_its_neighbours_scale" and w_scale.shape[1] > 1:
            w_scale[-1, -1] = w_scale[-1, -2]
        of_rows = np.repeat(w_scale, block, 0)[: len(w)]
        for place, start in enumerate(range(0, x.shape[1], block)):
            part = x[:, start : start + block] @ w[:, start : start + block].T
            out += part * x_scale[:, place, None] * of_rows[:, place]
    return out if bias is None else out + bias, None


def grouped_mm(how, x, w, offsets, *, transpose_w):
    bug, matrices = how.bug, w.mT if transpose_w else w
    groups = [slice(*pair) for pair in zip([0, *offsets], offsets, strict=False)]
    out = np.zeros((len(x), matrices.shape[2]), np.float32)
    filled = [rows for rows in groups if rows.stop > rows.start]
    shifted = bug == "empty_group_shifts_the_weights"
    for rows, matrix in reversed(list(zip(filled if shifted else groups, matrices, strict=False))):
        if bug == "tile_crosses_a_group":
            rows = slice(rows.start, rows.stop + (rows.start - rows.stop) % 16)
        out[rows] = x[rows] @ matrix

    def backward(g):
        dx, dw = np.zeros_like(x), np.full_like(matrices, 2**-7 * (bug == "empty_group_not_zeroed"))
        for place, rows in enumerate(groups):
            if rows in filled:
                dx[rows], dw[place] = g[rows] @ matrices[place].T, x[rows].T @ g[rows]
        return dx, dw.mT if transpose_w else dw

    return out, backward


KERNELS = {"quantized_linear": quantized_linear, "scaled_mm": scaled_mm, "grouped_mm": grouped_mm}
