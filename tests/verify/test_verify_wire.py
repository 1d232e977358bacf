"""The protocol carries any value whole, and any other bytes are refused."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from opgate.worker import wire
from opgate.worker.protocol import Reply

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
shapes = array_shapes(min_dims=0, min_side=0, max_side=3)
tensors = arrays(st.sampled_from(["bool", "int8", "int64", "float16", "float64"]), shapes)
leaves = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats() | st.text()
values = st.recursive(
    leaves | tensors.map(wire.Tensor.of), lambda x: st.lists(x, max_size=3), max_leaves=6
)


def framed(value):
    return b"".join(wire.encode(value))


@seeded
@given(values)
def test_a_value_comes_back_as_it_went(value):
    assert framed(wire.receive(io.BytesIO(framed([value])))) == framed([value])


@seeded
@given(tensors)
def test_a_tensor_keeps_its_dtype_shape_and_bits(x):
    (back,) = wire.receive(io.BytesIO(framed([wire.Tensor.of(x.T)])))
    assert (back.array().dtype, back.shape, back.data.tobytes()) == (
        x.dtype,
        x.T.shape,
        x.T.tobytes(),
    )


@seeded
@given(st.data())
def test_a_damaged_reply_is_read_or_refused_and_never_breaks_the_judge(data):
    frame = bytearray(framed([7, "ok", "", 0.5, [], [], [wire.Tensor.of(np.ones((2, 3), "f4"))]]))
    frame[data.draw(st.integers(0, len(frame) - 1))] = data.draw(st.integers(0, 255))
    try:
        value = wire.receive(io.BytesIO(frame), lambda: 1 << 20)
        assert value is None or Reply.parse(value, 7).outputs[0].size == 6
    except wire.ProtocolError:
        pass


def test_a_frame_cut_short_is_the_end_of_the_stream():
    frame = framed(["some text"])
    assert all(wire.receive(io.BytesIO(frame[:end])) is None for end in range(len(frame)))


def test_a_huge_frame_is_refused_before_it_is_read():
    with pytest.raises(wire.ProtocolError, match="far more than the answer needs"):
        wire.receive(io.BytesIO(wire.MAGIC + (1 << 60).to_bytes(8, "little")), lambda: 1000)
