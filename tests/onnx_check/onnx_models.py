"""ONNX's operators of language models, and its quantised ones, as calls of the catalog."""

import numpy as np
from onnx_layers import sliding
from onnx_nodes import dtype_of, maps, only_if, run, unpacked


def _by_head(x, heads):
    """From (batch, places, heads·features) to (batch, heads, places, features)."""
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def _like(y, x):
    """The inverse of `_by_head`, if that changed x."""
    return y if x.ndim == 4 else y.swapaxes(1, 2).reshape(*x.shape[:2], -1)


@maps("Attention")
def attention(
    query,
    k,
    v,
    mask=None,
    past_k=None,
    past_v=None,
    lengths=None,
    *,
    is_causal,
    softcap,
    scale=None,
    q_num_heads=None,
    kv_num_heads=None,
    left_window_size=-1,
    right_window_size=-1,
    qk_matmul_output_mode=None,
    softmax_precision=None,
):
    """The first output only: the others are the joined cache, and a step of the formula."""
    q, k, v = _by_head(query, q_num_heads), _by_head(k, kv_num_heads), _by_head(v, kv_num_heads)
    only_if(is_causal or left_window_size == right_window_size, "a window here is symmetric")
    window = left_window_size + 1 or None
    settings = {"causal": bool(is_causal), "window": window, "scale": scale}
    if past_k is not None:
        # ONNX puts the first query after the past keys, so it hides any key after the last query.
        end = past_k.shape[2] + q.shape[2]
        k, v = np.concatenate([past_k, k], 2), np.concatenate([past_v, v], 2)
        only_if(not is_causal or end <= k.shape[2], "queries here do not go past the last key")
        lengths = [end] * len(q) if is_causal else None
    if mask is not None:
        mask = np.broadcast_to(mask, (*q.shape[:3], mask.shape[-1]))
    settings |= {
        "softcap": softcap or None,
        "align": "top_left" if lengths is None else "bottom_right",
    }
    if lengths is None:
        y = run("attention", q, k, v, mask, **settings)
    else:
        items = [
            [q[[at]], k[[at], :, :n], v[[at], :, :n], None if mask is None else mask[[at], ..., :n]]
            for at, n in enumerate(lengths)
        ]
        y = np.concatenate([run("attention", *item, **settings) for item in items])
    return _like(y, query), None, None, None


@maps("FlexAttention")
def flex_attention(q, k, v, *, scale=None, score_mod=None, prob_mod=None):
    only_if(score_mod is None and prob_mod is None, "no attribute here is a graph")
    return run("attention", q, k, v, scale=scale)


@maps("RotaryEmbedding")
def rotary_embedding(
    x, cos, sin, positions=None, *, interleaved, rotary_embedding_dim, num_heads=0
):
    """Without positions, ONNX's tables have a row for each token."""
    if positions is None:
        positions = np.arange(cos[..., 0].size).reshape(cos.shape[:2])
        cos, sin = (table.reshape(positions.size, -1) for table in (cos, sin))
    settings = {"interleaved": bool(interleaved), "rotary": rotary_embedding_dim or None}
    return _like(run("rope", _by_head(x, num_heads), positions, cos, sin, **settings), x)


@maps("RMSNormalization")
def rms_norm(x, weight, *, axis, epsilon):
    rows = x.reshape(*x.shape[:axis], -1)
    return run("rms_norm", rows, weight.ravel(), eps=epsilon).reshape(x.shape)


@maps("SwiGLU")
def swiglu(gate, up, *, alpha):
    only_if(alpha == 1, "`swiglu` gates with SiLU")
    return run("swiglu", gate, up)


@maps("GeGLU")
def geglu(gate, up, *, approximate):
    return run("geglu", gate, up, approximate=approximate)


@maps("SoftmaxCrossEntropyLoss")
def cross_entropy(x, label, weight=None, *, reduction, ignore_index=-100):
    """ONNX has the classes along axis 1, and any number of axes after it."""
    rows = np.moveaxis(x, 1, -1).reshape(-1, x.shape[1]), label.ravel()
    loss = run("cross_entropy", *rows, weight, reduction=reduction, ignore_index=ignore_index)
    return loss.reshape(label.shape if reduction == "none" else ()), run("log_softmax", x, axis=1)


@maps("NegativeLogLikelihoodLoss")
def nll_loss(x, label, weight=None, *, reduction, ignore_index=-100):
    return run("nll_loss", x, label, weight, reduction=reduction, ignore_index=ignore_index)


@maps("GroupedMatMul")
def grouped_matmul(x, w, ids, bias=None, *, transB):
    only_if(ids.shape[1], "a token here uses at least one expert")
    y = run("expert_matmul", x[:, None], w if transB else w.swapaxes(1, 2), ids.astype("int32"))
    return y if bias is None else run("add", y, bias[ids])


@maps("CausalConvWithState")
def causal_conv(x, weight, bias=None, state=None, *, activation, dilation=1):
    only_if(dilation == 1, "`causal_conv1d` has no dilation")
    weight, activation = weight[:, 0], {"swish": "silu"}.get(activation, activation)
    if state is None:
        return run("causal_conv1d", x, weight, bias, activation=activation), None
    return run("causal_conv1d_update", x, state, weight, bias, activation=activation)


@maps("TensorScatter")
def tensor_scatter(cache, update, starts, *, mode):
    """Each sequence's cache is one page, and serves for both keys and values."""
    only_if(mode == "linear", "a cache here does not wrap around")

    def appended(old, new, start):
        page, tokens = (x.reshape(-1, *x.shape[-2:]).swapaxes(0, 1) for x in (old, new))
        places = (np.int32(one) for one in ([[0]], [start + len(tokens)], [0, len(tokens)]))
        keys, values = run("paged_append", tokens, tokens, page[None], page[None], *places)
        assert np.array_equal(keys, values)
        return keys[0].swapaxes(0, 1).reshape(old.shape)

    return np.stack(list(map(appended, cache, update, starts)))


# Integers of under 8 bits are held in a byte here.
_IN_A_BYTE = {f"{u}int{bits}": (f"{u}int8", bits) for u in ("", "u") for bits in (2, 4)}


def _levels(scale, zero, dtype, axis, block):
    """The scale, the zero point and the attributes of `quantize` and `dequantize`."""
    held, bits = _IN_A_BYTE.get(dtype, (dtype, None))
    scale = scale.reshape(()) if scale.size == 1 else scale
    zero = np.zeros(scale.shape, held) if zero is None else zero.astype(held).reshape(scale.shape)
    attrs = {"axis": axis if scale.ndim else None, "block": block or None, "bits": bits}
    return scale.astype("float32"), zero, attrs


@maps("QuantizeLinear")
def quantize(x, scale, zero=None, *, axis=1, block_size=0, output_dtype=0):
    dtype = dtype_of(output_dtype) if zero is None else zero.dtype.name
    scale, zero, attrs = _levels(scale, zero, dtype, axis, block_size)
    return run("quantize", x, scale, zero, **attrs).astype(dtype)


@maps("DequantizeLinear")
def dequantize(x, scale, zero=None, *, axis=1, block_size=0):
    wide, zero, attrs = _levels(scale, zero, x.dtype.name, axis, block_size)
    return run("dequantize", x.astype(zero.dtype), wide, zero, T=scale.dtype.name, **attrs)


@maps("DequantizePacked")
def dequantize_packed(data, *, format, shape, output_dtype=0):
    name = format.removeprefix("gguf:")
    only_if(name in ("q4_0", "q8_0", "mxfp4"), f"opgate has no storage type {name}")
    return unpacked(name, data, shape).astype(dtype_of(output_dtype or 1))


def _zero(point):
    return point if point is None or point.size > 1 else point.reshape(())


@maps("MatMulInteger")
def matmul_integer(a, b, a_zero, b_zero):
    return run("integer_matmul", a, b, _zero(a_zero), _zero(b_zero))


@maps("ConvInteger")
def conv_integer(x, w, x_zero, w_zero=None, **window):
    settings = sliding(x, w.shape[2:], **window)
    return run("integer_convolution", x, w, _zero(x_zero), _zero(w_zero), **settings)


@maps("QLinearMatMul", product=matmul_integer)
@maps("QLinearConv", product=conv_integer)
def requantised(x, x_scale, x_zero, w, w_scale, w_zero, scale, zero, *, product):
    """The integer product, whose own scale is that of its factors together."""
    sums = product(x, w, x_zero, w_zero).astype("float32")
    step = run("multiply", x_scale.astype("float32"), w_scale.astype("float32"))
    return quantize(run("multiply", sums, step), scale, zero)
