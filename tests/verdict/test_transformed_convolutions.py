"""Winograd's and FFT convolutions can be declared truthfully, and their faults still show."""

import pytest
from harness import python_target

pytestmark = pytest.mark.slow

PRELUDE = """
from scipy import fft

# F(4, 3) of Lavin and Gray, from the points 0, ±1, ±2 and infinity.
POINTS = np.array([0, 1, -1, 2, -2])
def powers(count):
    return np.vstack([np.vander(POINTS, count, increasing=True), np.eye(count)[-1]])
INVERSE = np.linalg.inv(powers(6)).T
SCALE = 1 / np.min(abs(INVERSE), 1, where=abs(INVERSE) > 1e-9, initial=9)[:, None]
OF_INPUT, OF_FILTER, OF_RESULT = (
    one.astype("float32") for one in (INVERSE * SCALE, powers(3) / SCALE, powers(4).T)
)

def by_winograd(x, w):
    height, width = x.shape[2] - 2, x.shape[3] - 2
    x = np.pad(x, [(0, 0), (0, 0), (0, -height % 4), (0, -width % 4)])
    tiles = np.lib.stride_tricks.sliding_window_view(x, (6, 6), (2, 3))[:, :, ::4, ::4]
    inputs, filters = OF_INPUT @ tiles @ OF_INPUT.T, OF_FILTER @ w @ OF_FILTER.T
    y = OF_RESULT @ np.einsum("nchwij,fcij->nfhwij", inputs, filters) @ OF_RESULT.T
    y = y.swapaxes(3, 4).reshape(len(x), len(w), x.shape[2] - 2, x.shape[3] - 2)
    return y[:, :, :height, :width]

def by_fft(x, w):
    size = x.shape[2:]
    y = np.einsum("nchw,fchw->nfhw", fft.rfft2(x), fft.rfft2(w, size).conj())
    return fft.irfft2(y, size)[:, :, : size[0] - w.shape[2] + 1, : size[1] - w.shape[3] + 1]

def convolved(method, x, w, bias, pad, factor=1):
    x = np.pad(x, [(0, 0), (0, 0), *((one, one) for one in pad or (0, 0))])
    y = method(x, w) * np.float32(factor)
    return y if bias is None else y + bias[:, None, None]
"""
PLAIN = "x.ndim != 4 or 0 in x.shape or stride or dilate or pad_end or groups > 1"
DECLARED = {"normwise": 64, "exact_data": False, "finite_only": True, "reason": "It transforms."}
METHODS = {"by_fft": PLAIN, "by_winograd": f"{PLAIN} or w.shape[2:] != (3, 3)"}


def binding(method, name, factor, **keys):
    return {
        "name": f"{method}.{name}",
        "call": f"convolved({method}, x, w, bias, pad, {factor})",
        "unsupported": [{"when": METHODS[method], "reason": "It is for plain images."}],
        **keys,
    }


@pytest.fixture(scope="module")
def run(new_project):
    project, calls = new_project(), []
    for method in METHODS:
        calls.append(binding(method, "undeclared", 1))
        calls.append(binding(method, "declared", 1, precision=DECLARED))
        calls.append(binding(method, "scaled", 1.001, precision=DECLARED))
    project.python_library({"convolution": calls}, prelude=PRELUDE)
    shapes = {"convolution": {"shapes": [[2, 8, 14, 14], [1, 64, 9, 30]]}}
    project.configure(matrix=shapes, targets={"toy": python_target()})
    return project.report().expect(1)


@pytest.mark.parametrize("method", METHODS)
def test_it_passes_only_as_declared_and_a_thousandth_still_shows(run, method):
    assert run.bad(call=f"{method}.undeclared")
    assert not run.bad(call=f"{method}.declared")
    passed = run.select(call=f"{method}.declared", status="passed")
    # Where a sum cancels, the declared error is more than a thousandth of the result.
    telling = {one["case"] for one in passed if "cancelling" not in one["case"]}
    assert len(telling) >= 15
    assert telling <= {one["case"] for one in run.bad(call=f"{method}.scaled")}
