"""The activations and the losses, against worked examples."""

import math
from math import exp, log

import numpy as np
import pytest
from harness import catalog

from opgate.errors import UserError

NAN, NONE = math.nan, {"reduction": "none"}


@pytest.mark.parametrize(
    ("name", "inputs", "attrs", "want"),
    [
        ("relu6", [[-1.0, 2, 7]], {}, [0, 2, 6]),
        ("hardswish", [[-4.0, -1.5, 4]], {}, [0, -0.375, 4]),
        ("hardshrink", [[-0.5, 0.75, NAN]], {}, [0, 0.75, NAN]),
        ("softshrink", [[-2, 0.5, 0.75, NAN]], {}, [-1.5, 0, 0.25, NAN]),
        ("threshold", [[1, 1.5, NAN]], {"value": 9.0}, [9, 1.5, NAN]),
        ("celu", [[-2.0, 3]], {"alpha": 2.0}, [2 * (exp(-1) - 1), 3]),
        ("logsigmoid", [[0.0, -800]], {}, [-log(2), -800]),
        ("mish", [[log(2), 800]], {}, [0.8 * log(2), 800]),
        ("softplus", [[0.0, 800]], {"beta": 2.0}, [log(2) / 2, 800]),
        ("glu", [[4.0, 8, 0, log(3)]], {}, [2, 6]),
        ("mse_loss", [[1.0, 5], [2.0, 2]], {}, 5),
        ("l1_loss", [[1.0, 5], [2.0, 2]], {"reduction": "sum"}, 4),
        ("huber_loss", [[1.0, 5, NAN], [2.0, 2, 0]], {"delta": 2.0, **NONE}, [0.5, 4, NAN]),
        ("smooth_l1_loss", [[1.0, 5], [2.0, 2]], {"beta": 2.0, **NONE}, [0.25, 2]),
        ("binary_cross_entropy", [[0.25, 0], [0.0, 1], [2.0, 1]], NONE, [-2 * log(0.75), 100]),
        (
            "binary_cross_entropy_with_logits",
            [[log(3), -800], [0.5, 1], [1.0, 2], [3.0, 1]],
            NONE,
            [-1.5 * log(0.75) - 0.5 * log(0.25), 1600],
        ),
        ("soft_margin_loss", [[log(3), 800], [1.0, -1]], NONE, [log(4 / 3), 800]),
        ("hinge_embedding_loss", [[-3, 0.25, 2], [1.0, -1, -1]], NONE, [-3, 0.75, 0]),
        ("margin_ranking_loss", [[1.0, 1], [3.0, 3], [1.0, -1]], {"margin": 0.5, **NONE}, [2.5, 0]),
        ("poisson_nll_loss", [[0.0], [2.0]], {"full": True}, log(4) - 1 + log(4 * math.pi) / 2),
        ("gaussian_nll_loss", [[3.0], [1.0], [0.5]], {"eps": 2.0}, (log(2) + 2) / 2),
        ("nll_loss", [[[-1.0, -2], [-3, -4], [-5, -6]], [1, -100, 0], [1.0, 3]], {}, 11 / 4),
        ("multi_margin_loss", [[[0.5, 1, -2, 3]], [1]], {"p": 2}, (0.25 + 9) / 4),
        ("multilabel_margin_loss", [[[0.5, 1, 0, 3]], [[3, 0, -1, 1]]], {}, (1.5 + 0.5) / 4),
        ("multilabel_soft_margin_loss", [[[0, log(3)]], [[1.0, 0]]], {}, log(8) / 2),
        ("cosine_embedding_loss", [[[3.0, 4]] * 2, [[5.0, 0]] * 2, [1, -1]], NONE, [0.4, 0.6]),
        ("triplet_margin_loss", [[[0.0, 0]], [[3.0, 4]], [[3.0, 6]]], {"swap": True, "eps": 0}, 4),
    ],
)
def test_worked_examples(name, inputs, attrs, want):
    with np.errstate(all="ignore"):
        got = catalog.operator(name).reference(*map(np.array, inputs), **attrs)
    np.testing.assert_allclose(got, want, rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("glu[float32,3x5,normal]", "no two halves"),
        ("celu[float32,3,alpha=0.0,normal]", "alpha is not 0"),
        ("softshrink[float32,3,lambd=-1.0,normal]", "not negative"),
        ("mse_loss[float32,3+4,normal]", "one shape"),
        ("mse_loss[float32,3+3,reduction=max,normal]", "mean, sum or none"),
        ("binary_cross_entropy[float32,2x3+2x3+2,normal]", "does not broadcast"),
        ("nll_loss[float32+int64,2x3+3,normal]", "classes along axis 1"),
        ("triplet_margin_loss[float32,2x3+2x3+2x4,normal]", "shapes must be"),
    ],
)
def test_an_impossible_case_is_refused(text, reason):
    with pytest.raises(UserError, match=reason):
        catalog.case(text)
