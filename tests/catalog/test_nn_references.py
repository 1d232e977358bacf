"""The network layers' references, against SciPy, naive loops and worked examples."""

from itertools import product
from typing import Any

import numpy as np
import pytest
from harness import catalog
from numpy.testing import assert_allclose
from scipy import ndimage, signal, special, stats

from opgate.errors import UserError

rng = np.random.default_rng(0)


def run(name: str, *inputs: Any, **attrs: Any) -> Any:
    return catalog.operator(name).reference(*inputs, **attrs)


def test_convolution_is_a_grouped_correlation() -> None:
    x, w, bias = rng.normal(size=(2, 4, 6, 9)), rng.normal(size=(6, 2, 2, 3)), rng.normal(size=6)
    got = run("convolution", x, w, bias, stride=(1, 2), pad=(2, 1), dilate=(3, 2), groups=2)
    dilated = np.zeros((6, 2, 4, 5))
    dilated[..., ::3, ::2] = w
    padded = np.pad(x, [(0, 0), (0, 0), (2, 2), (1, 1)])
    for n, f in product(range(2), range(6)):
        group = padded[n, f // 3 * 2 :][:2]
        assert_allclose(
            got[n, f], signal.correlate(group, dilated[f], "valid")[0, :, ::2] + bias[f]
        )


def test_transposed_convolution_and_col2im_are_adjoints() -> None:
    x, w = rng.normal(size=(2, 4, 6, 8)), rng.normal(size=(6, 2, 2, 3))
    sliding = {"stride": (1, 2), "pad": (2, 1), "dilate": (3, 2)}
    y = run("convolution", x, w, groups=2, **sliding)
    back = run("transposed_convolution", y, w, groups=2, extra=(0, 1), **sliding)
    assert_allclose(np.vdot(y, y), np.vdot(x, back))
    columns = run("im2col", x, kernel=(2, 3), **sliding)
    back = run("col2im", columns, size=(6, 8), kernel=(2, 3), **sliding)
    assert_allclose(np.vdot(columns, columns), np.vdot(x, back))


@pytest.mark.parametrize(
    ("name", "attrs", "want"),
    [
        ("max_pool", {}, [-1, 5, 5]),
        ("sum_pool", {}, [-3, 6, 5]),
        ("average_pool", {}, [-1, 2, 2.5]),
        ("average_pool", {"count_padding": False}, [-1.5, 2, 5]),
        ("lp_pool", {"p": 2}, np.sqrt([5, 38, 25])),
    ],
)
def test_pooling_with_padding_and_an_overhang(name: str, attrs: Any, want: Any) -> None:
    x = np.array([[[-1.0, -2, 3, 5]]])
    got = run(name, x, kernel=(3,), stride=(2,), pad=(1,), rounding="ceil", **attrs)
    assert_allclose(got[0, 0], want)


def test_roi_bins_share_a_middle_pixel_and_are_zero_outside() -> None:
    x, regions = np.arange(1.0, 16).reshape(1, 1, 3, 5), [[0, 0, 0, 4, 4], [0, 8, 0, 14, 2]]
    got = run("roi_max_pool", x, np.array(regions, float), bins=(2, 2), scale=0.5)
    assert_allclose(got[:, 0], [[[7, 8], [12, 13]], [[5, 0], [10, 0]]])


def test_correlation_orders_displacements_by_row() -> None:
    a, b = rng.normal(size=(2, 1, 3, 5, 5))
    got = run("patch_correlation", a, b, reach=1, patch=3)
    want = [np.mean(a[..., 1:4, 1:4] * b[..., i : i + 3, j : j + 3]) for i, j in np.ndindex(3, 3)]
    assert_allclose(got.ravel(), want)


def test_norms_standardise_over_their_own_axes() -> None:
    x, one, zero = rng.normal(size=(2, 4, 3)), np.ones(4), np.zeros(4)
    by_channel = stats.zscore(x.swapaxes(0, 1).reshape(4, 6), 1).reshape(4, 2, 3).swapaxes(0, 1)
    by_group = stats.zscore(x.reshape(2, 2, 6), 2).reshape(x.shape)
    assert_allclose(run("batch_norm", x, one, zero, zero, one, eps=0), by_channel)
    assert_allclose(run("layer_norm", x, one, zero, axis=1, eps=0), stats.zscore(x, 1))
    assert_allclose(run("instance_norm", x, one, zero, eps=0), stats.zscore(x, 2))
    assert_allclose(run("group_norm", x, one[:2], zero[:2], eps=0), by_group)


def test_local_response_norm() -> None:
    x = rng.normal(size=(2, 6, 2, 2))
    near = ndimage.uniform_filter1d(x * x, 3, axis=1, mode="constant")
    assert_allclose(run("local_response_norm", x, width=3), x / (2 + near / 2) ** 0.75)


def test_softmaxes() -> None:
    x = rng.normal(size=(3, 4))
    assert_allclose(run("softmin", x, axis=0, temperature=2), special.softmax(-x / 2, 0))
    assert_allclose(run("log_softmax", x), special.log_softmax(x, -1))
    want = np.array([special.softmax(x[0]), [*special.softmax(x[1, :2]), 0, 0], [0] * 4])
    assert_allclose(run("ragged_softmax", x, np.array([4, 2, 0])), want)


def test_spatial_transformer_interpolates_like_scipy() -> None:
    x, theta = rng.normal(size=(1, 1, 5, 7)), rng.normal(size=(1, 6))
    rows, columns = np.meshgrid(np.linspace(-1, 1, 3), np.linspace(-1, 1, 4), indexing="ij")
    across, down = np.tensordot(theta.reshape(2, 3), [columns, rows, np.ones((3, 4))], 1)
    at = [(down + 1) * 2, (across + 1) * 3]
    want = ndimage.map_coordinates(x[0, 0], at, order=1, mode="grid-constant")
    assert_allclose(run("spatial_transformer", x, theta, size=(3, 4))[0, 0], want, atol=1e-12)


def test_one_step_of_each_gated_cell() -> None:
    x, h, c = rng.normal(size=(3, 1, 1, 1))
    w, u, b, d = weights = rng.normal(size=(4, 4))
    i, f, g, o = w * x.item() + u * h.item() + b + d
    memory = special.expit(f) * c + special.expit(i) * np.tanh(g)
    out, _, last_c = run("lstm", x, weights.ravel(), h, c)
    assert_allclose([out, last_c], [special.expit(o) * np.tanh(memory), memory])

    new = np.tanh(w[2] * x + b[2] + special.expit(i) * (u[2] * h + d[2]))
    out, _ = run("rnn", x, weights[:, :3].ravel(), h, cell="gru")
    assert_allclose(out, new + special.expit(f) * (h - new))


def test_decoding_undoes_the_targets() -> None:
    anchors = run("anchor_boxes", np.zeros((1, 1, 1, 2)), sizes=(0.5,))
    assert_allclose(anchors[0], [[0.125, 0.25, 0.375, 0.75], [0.625, 0.25, 0.875, 0.75]])
    objects, scores = np.array([[[1, 0.6, 0.2, 0.9, 0.7]]]), np.array([[[1, 0], [0, 0], [0, 1.0]]])
    offsets, _, classes = run("anchor_targets", anchors, objects, scores)
    assert classes.tolist() == [[0, 2]]
    want = np.array([[1, 1, 0.6, 0.2, 0.9, 0.7], [-1] * 6])
    assert_allclose(run("decode_detections", scores, offsets, anchors)[0], want)


@pytest.mark.parametrize("aligned", [False, True])
def test_linear_interpolation_is_scipy_s_zoom(aligned: bool) -> None:
    x = rng.normal(size=(1, 1, 4, 6))
    got = run("interpolate", x, size=(7, 4), method="linear", align_corners=aligned)
    want = ndimage.zoom(x[0, 0], (7 / 4, 4 / 6), order=1, mode="nearest", grid_mode=not aligned)
    assert_allclose(got[0, 0], want)


@pytest.mark.parametrize(
    ("name", "attrs", "want"),
    [
        ("interpolate", {"size": (3,)}, [1, 2, 8]),
        ("interpolate", {"size": (3,), "method": "nearest_exact"}, [1, 4, 16]),
        # Halfway between two pixels, the cubic weights are -3, 19, 19 and -3 parts of 32.
        ("interpolate", {"scale": (0.5,), "method": "cubic"}, [42 / 32, 174 / 32]),
        ("adaptive_avg_pool", {"size": (3,)}, [1.5, 14 / 3, 12]),
        ("adaptive_max_pool", {"size": (2,)}, [4, 16]),
        ("max_pool", {"kernel": (2,), "dilate": (3,)}, [8, 16]),
        (
            "average_pool",
            {"kernel": (3,), "stride": (2,), "pad_end": (2,)},
            [7 / 3, 28 / 3, 16 / 3],
        ),
    ],
)
def test_resizing_and_pooling_five_pixels(name: str, attrs: Any, want: Any) -> None:
    assert_allclose(run(name, np.array([[[1.0, 2, 4, 8, 16]]]), **attrs)[0, 0], want)


def test_unpooling_counts_places_within_each_channel() -> None:
    x, places = np.array([[[5.0, 6], [7, 8]]]), np.array([[[1, 2], [0, 3]]])
    got = run("max_unpool", x, places, kernel=(2,), stride=(2,), size=(5,))
    assert got[0].tolist() == [[0, 5, 6, 0, 0], [7, 0, 0, 8, 0]]


def test_integer_convolution_pads_with_the_zero_point() -> None:
    x, w = np.array([[[255, 0]]]), np.array([[[127, -128]]])
    got = run("integer_convolution", x, w, np.array(5), np.array(-1), pad=(1,))
    assert got.ravel().tolist() == [250 * -127, 250 * 128 + 5 * 127, -5 * 128]


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("interpolate[float32,1x1x4,normal]", "either `size` or `scale`"),
        ("interpolate[float32,1x1x4,scale=(0.1,),normal]", "at least one pixel"),
        ("adaptive_avg_pool[float32,1x1x4,size=(2,2),normal]", "a value for each"),
        ("max_unpool[float32+int64,1x1x4+1x1x4,kernel=(2,),size=(2,),normal]", "no room"),
        ("integer_matmul[int8+int8,1x40000+40000x1,normal]", "overflow int32"),
        ("integer_convolution[int8+int8,1x3x4+2x2x1,normal]", "C / groups"),
    ],
)
def test_a_layer_with_no_answer_is_refused(case: str, reason: str) -> None:
    with pytest.raises(UserError, match=reason):
        catalog.case(case)
