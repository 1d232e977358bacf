"""RMSNorm. A tile holds whole rows: one if they are wide, and many if they are narrow."""

import torch
import triton
import triton.language as tl

TILE = 4096  # elements
MOST_PARTS = 128  # programs of the backward pass, each with its own sum for the weight's gradient


@triton.jit
def _forward(
    X, Weight, Out, Inverse, count, width, eps, offset, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.arange(0, COLUMNS)[None, :]
    places, inside = rows * width + columns, (rows < count) & (columns < width)
    x = tl.load(X + places, inside, 0.0).to(tl.float32)
    weight = tl.load(Weight + columns, columns < width, 0.0).to(tl.float32) + offset
    inverse = tl.rsqrt(tl.sum(x * x, 1, keep_dims=True) / width + eps)
    tl.store(Inverse + rows, inverse, rows < count)
    tl.store(Out + places, x * inverse * weight, inside)


@triton.jit
def _backward(
    X,
    Weight,
    Inverse,
    DOut,
    DX,
    Parts,
    count,
    width,
    offset,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    part = tl.program_id(0)
    columns = tl.arange(0, COLUMNS)[None, :]
    weight = tl.load(Weight + columns, columns < width, 0.0).to(tl.float32) + offset
    d_weight = tl.zeros((ROWS, COLUMNS), tl.float32)
    for first in range(part * ROWS, count, tl.num_programs(0) * ROWS):
        rows = (first + tl.arange(0, ROWS)).to(tl.int64)[:, None]
        places, inside = rows * width + columns, (rows < count) & (columns < width)
        inverse = tl.load(Inverse + rows, rows < count, 0.0)
        unit = tl.load(X + places, inside, 0.0).to(tl.float32) * inverse
        d_out = tl.load(DOut + places, inside, 0.0).to(tl.float32)
        d_unit = d_out * weight
        along = tl.sum(d_unit * unit, 1, keep_dims=True) / width
        tl.store(DX + places, (d_unit - unit * along) * inverse, inside)
        d_weight += d_out * unit
    tl.store(Parts + part * width + columns, tl.sum(d_weight, 0, keep_dims=True), columns < width)


def _tiling(x):
    """The number of rows and of tiles, and the kernels' constants."""
    count, columns = x.shape[:-1].numel(), triton.next_power_of_2(x.shape[-1])
    rows = max(TILE // columns, 1)
    constants = {"ROWS": rows, "COLUMNS": columns, "num_warps": 8 if columns <= TILE else 16}
    return count, triton.cdiv(count, rows), constants


class _RMSNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, eps, offset):
        count, tiles, constants = _tiling(x)
        out, inverse = torch.empty_like(x), x.new_empty(count, dtype=torch.float32)
        _forward[(tiles,)](x, weight, out, inverse, count, len(weight), eps, offset, **constants)
        ctx.save_for_backward(x, weight, inverse)
        ctx.offset = offset
        return out

    @staticmethod
    def backward(ctx, d_out):
        x, weight, inverse = ctx.saved_tensors
        count, tiles, constants = _tiling(x)
        d_x, parts = torch.empty_like(x), inverse.new_empty(min(tiles, MOST_PARTS), len(weight))
        tensors = x, weight, inverse, d_out.contiguous(), d_x, parts
        _backward[(len(parts),)](*tensors, count, len(weight), ctx.offset, **constants)
        return d_x, parts.sum(0).to(weight.dtype), None, None


def rms_norm(x, weight, eps=1e-6, offset=0.0):
    """x / sqrt(mean(x²) + eps) * (offset + weight), along the last axis."""
    return _RMSNorm.apply(x.contiguous(), weight.contiguous(), float(eps), float(offset))
