"""The gated activations of feed-forward layers."""

from collections.abc import Iterator

from opgate.api import Array, Draw, Shape, Tensor, call, dtypes, rounded_to, special
from opgate.ops import families
from opgate.ops.nn import activation_tails
from opgate.ops.nn.activations import gelu, unknown_approximation, vanishing


def _inputs(draw: Draw) -> list[Array]:
    """`saturated` gates reach the tails, where exponentials overflow and slopes vanish."""
    gate, *up = draw.tensors()
    if draw.recipe == "saturated":
        gate = dtypes.convert(gate * draw.rng.choice([4, 12, 60], gate.shape), draw.types[0])
    return [gate, *up]


def _impossible(gate: Shape, up: Shape, approximate: str = "none") -> Iterator[str]:
    if gate != up:
        yield "gate and up need one shape"
    yield from unknown_approximation(approximate=approximate)


gated = families.model.but(
    inputs=_inputs,
    data=("normal", "ties", "saturated", "nan"),
    gradient_data=("normal", "saturated"),
    elementwise=True,
    tiled=[(5, 4104)],
    long=[(65599,)],
)


@gated(
    accuracy=vanishing,
    data=("normal", "ties", "saturated", "special"),
    tails=activation_tails.SWISH,
)
def silu(x: Tensor) -> Tensor:
    """x·sigmoid(x), which is `swish` with a beta of 1."""
    return x * special.expit(x)


# Models define these as two operators, so a kernel may round the activation before the product.
@gated(
    impossible=_impossible,
    model_sizes={"float16, bfloat16": [call(*[(2048, 14336)] * 2)]},  # Llama 3 8B
)
def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """silu(gate)·up."""
    return rounded_to(silu.reference(gate)) * up


@gated(
    impossible=_impossible,
    attrs=[{}, {"approximate": "tanh"}],
    # Gemma 2 2B
    model_sizes={"float16, bfloat16": [call(*[(2048, 9216)] * 2, approximate="tanh")]},
)
def geglu(gate: Tensor, up: Tensor, *, approximate: str = "none") -> Tensor:
    """gelu(gate)·up."""
    return rounded_to(gelu.reference(gate, approximate=approximate)) * up
