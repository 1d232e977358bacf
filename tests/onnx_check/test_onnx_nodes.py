"""An outside check of the references: ONNX's node tests, whose answers others computed."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import wraps

import numpy as np
import onnx_elementwise  # noqa: F401
import onnx_layers  # noqa: F401
import onnx_models  # noqa: F401
import onnx_shapes  # noqa: F401
import pytest
from harness import catalog
from onnx_nodes import MAPPINGS, LeftOut, node_tests

pytestmark = pytest.mark.slow

# What agrees with the locked version of onnx. Raise these as mappings are added.
LEAST_CASES, LEAST_OF_ONNX, LEAST_OF_OURS = 1195, 169, 178

UNMAPPED = {
    "control flow, and constants of a graph": "Constant If Loop Scan",
    "sequences and optional values": """OptionalGetElement OptionalHasElement
        SequenceInsert SequenceMap SplitToSequence""",
    "text, images and classical learning": """ArrayFeatureExtractor Binarizer ImageDecoder
        LabelEncoder RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer
        TreeEnsemble""",
    "the answer depends on ONNX's generator, or is the input": "Bernoulli Dropout",
    "steps of optimisers": "Adagrad Adam Momentum",
    "signal processing": "DFT MelWeightMatrix STFT",
    "detection operators that the catalog lacks": "DeformConv NonMaxSuppression RoiAlign",
    "the catalog does not reinterpret or pack bits": "BitCast Pack Unpack",
    "no one operator of the catalog does this": """CenterCropPad DynamicQuantizeLinear
        LinearAttention MeanVarianceNormalization""",
}

_ABSOLUTE = "ONNX wants -8e-18 to three digits. Our bound is absolute there, and admits that and 0."
# These are mapped and differ, though neither side is wrong.
DIFFERENT = {
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "ONNX counts what overhangs the padding. PyTorch and we do not."
    ),
    **{f"test_logsoftmax_small_log_probability_float64_axis_{n}": _ABSOLUTE for n in (0, 1, -1)},
    **{f"test_sce_small_loss_float64_{how}": _ABSOLUTE for how in ("none", "sum", "mean")},
}


@dataclass
class Tally:
    agreed: Counter = field(default_factory=Counter)  # cases, by ONNX's operator
    ours: set = field(default_factory=set)
    left_out: Counter = field(default_factory=Counter)  # cases, by reason
    failed: dict = field(default_factory=dict)


def tally_of(tests):
    tally = Tally()
    reasons = {name: why for why, names in UNMAPPED.items() for name in names.split()}
    for test in tests:
        try:
            if test.op_type not in MAPPINGS:
                assert test.op_type in reasons, "map it, or say why not in UNMAPPED"
                raise LeftOut(reasons[test.op_type])
            tally.ours |= test.check()
            tally.agreed[test.op_type] += 1
        except LeftOut as why:
            tally.left_out[str(why)] += 1
        except Exception as error:
            tally.failed[test.name] = f"{type(error).__name__}: {error}"
    return tally


@pytest.fixture(scope="module")
def tally():
    return tally_of(node_tests().values())


def test_the_references_give_onnx_s_answers(tally):
    assert {name: why for name, why in tally.failed.items() if name not in DIFFERENT} == {}


def test_the_known_differences_are_still_of_values(tally):
    assert all("Not equal to tolerance" in tally.failed.get(name, "") for name in DIFFERENT)


def test_no_case_drops_out(tally):
    """`pytest -rP` shows what was left out, and why."""
    counts = tally.agreed.total(), len(tally.agreed), len(tally.ours)
    print("{} cases of {} ONNX operators agree with {} of ours. Left out:".format(*counts))
    print(*(f"{count:5} {why}" for why, count in tally.left_out.most_common()), sep="\n")
    assert np.all(np.array(counts) >= (LEAST_CASES, LEAST_OF_ONNX, LEAST_OF_OURS)), counts
    assert tally.agreed.keys() == MAPPINGS.keys()


def with_attrs(**changes):
    """A fault in which a reference misreads some attributes."""
    return lambda right, *xs, **attrs: right(
        *xs, **attrs | {name: change(attrs[name]) for name, change in changes.items()}
    )


FAULTS = [
    ("Attention", "attention", with_attrs(window=lambda n: n and n + 1)),
    ("Attention", "attention", with_attrs(align=lambda _: "top_left")),
    ("Attention", "attention", with_attrs(softcap=lambda _: None)),
    ("RotaryEmbedding", "rope", with_attrs(interleaved=lambda _: False)),
    ("RMSNormalization", "rms_norm", with_attrs(eps=lambda eps: eps * eps)),
    (
        "SoftmaxCrossEntropyLoss",
        "cross_entropy",
        lambda right, *xs, **attrs: right(*xs[:2], **attrs),
    ),
    ("Gelu", "gelu", with_attrs(approximate=lambda _: "none")),
    ("QuantizeLinear", "quantize", with_attrs(bits=lambda _: None)),
    ("MatMulInteger", "integer_matmul", lambda right, a, b, *zeros: right(a, b)),
    ("Resize", "interpolate", with_attrs(align_corners=lambda _: False)),
    ("MaxPool", "max_pool", lambda right, x, **attrs: right(np.flip(x, -1), **attrs)),
    ("ScatterElements", "scatter_add", with_attrs(include_self=lambda _: False)),
    ("CumSum", "cumsum", with_attrs(exclusive=lambda _: False)),
    ("Exp", "exp", lambda right, x: right(x) * 1.002),
]


@pytest.mark.parametrize(("op_type", "name", "fault"), FAULTS)
def test_a_fault_planted_in_a_reference_is_caught(op_type, name, fault, monkeypatch):
    op = catalog.operator(name)

    @wraps(op.reference)
    def faulty(*xs, **attrs):
        return fault(op.reference, *xs, **attrs)

    monkeypatch.setitem(
        vars(catalog), "usual", catalog.usual | {name: replace(op, reference=faulty)}
    )
    failed = tally_of(one for one in node_tests().values() if one.op_type == op_type).failed
    assert any("Mismatched elements" in failed[one] for one in failed.keys() - DIFFERENT.keys())
