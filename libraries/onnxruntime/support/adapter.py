"""Runs the graph that a binding builds."""

import ctypes
import re

import numpy as np
import onnxruntime as ort
from onnx import helper

# A few kernels are registered for a dtype, and refuse it only when they run.
_LATE_REFUSAL = re.compile(
    r"\w+ operator does not support double yet|\w+ data type is not supported with .*"
)


def _ort_value(array):
    """It shares the array's memory, so a kernel that writes to its input is caught."""
    if array.dtype.isbuiltin == 1:
        return ort.OrtValue.ortvalue_from_numpy(array)
    bits = array.view(f"u{array.itemsize}")
    return ort.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, onnx_type(array.dtype))


def _array(value):
    dtype = helper.tensor_dtype_to_np_dtype(value.element_type())
    if dtype.isbuiltin == 1:
        return value.numpy().copy()
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(data, dtype).reshape(value.shape())


def run_session(opened, feeds):
    values = {name: _ort_value(array) for name, array in feeds.items()}
    try:
        return [_array(one) for one in opened.run_with_ort_values(None, values)]
    except Exception as error:
        if refusal := _LATE_REFUSAL.search(str(error)):
            raise Unsupported(refusal.group()) from None
        raise


def evaluate(results, mode):
    serialised, feeds = model(results)
    return run_session(session(serialised, mode), feeds)


class Graphs(Adapter):
    def tensor(self, array):
        return Input(array.copy())

    def array(self, tensor):
        return tensor.array

    def set_threads(self, count):
        before, SESSIONS["threads"] = SESSIONS["threads"], count
        return before

    def call(self, function, tensors, attrs, mode):
        results = function(*tensors, **attrs)
        several = isinstance(results, (tuple, list))
        return [Input(one) for one in evaluate(results if several else [results], mode)]

    def runs_programs(self):
        """A program becomes one graph, whose nodes the optimiser may fuse."""
        return type(self) is Graphs


class Sampler(Graphs):
    """A seed is an attribute of a node, and each new session starts from it."""

    def call(self, function, tensors, attrs, mode):
        def samples(seed, count):
            # A float attribute holds 24 bits.
            serialised, feeds = model([function(seed % 2**24, *tensors[1:], **attrs)])
            opened = session(serialised, mode)
            return [Input(run_session(opened, feeds)[0]) for _ in range(count)]

        return samples(tensors[0], 2) + samples(tensors[0], 1) + samples(tensors[0] + 1, 1)
