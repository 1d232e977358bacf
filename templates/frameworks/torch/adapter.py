"""Carries cases to PyTorch's tensors and its autograd, and back."""

import contextlib
import math
import re

import numpy as np
import torch
import torch.nn.functional as F  # noqa: F401 - the bindings call it

# The floats that NumPy lacks travel as their bits.
_BITS = {"bfloat16": np.int16, "float8_e4m3fn": np.uint8, "float8_e5m2": np.uint8}
_NO_KERNEL = re.compile(r"\".*\" not implemented for '\w+'")
# In a smaller case, to run out of a card's memory is the library's fault.
_MAY_NOT_FIT = 1 << 24  # elements


def _as_result(value):
    if not isinstance(value, torch.Tensor):
        raise TypeError(f"the call gave {type(value).__name__} in place of a tensor")
    return value


class Eager(Adapter):
    def __init__(self):
        self.compiled_runs()  # which starts the compiler, on a target that has one

    elements = 0  # of all the case's tensors

    def begin(self, shapes):
        self.elements = sum(map(math.prod, shapes))

    @contextlib.contextmanager
    def if_it_fits(self):
        try:
            yield
        except torch.cuda.OutOfMemoryError:
            if gpu is None or self.elements < _MAY_NOT_FIT:
                raise
            raise Unsupported("it does not fit in the GPU's memory") from None

    def tensor(self, array):
        name = array.dtype.names[0] if array.dtype.names else array.dtype.name
        if name in _BITS:
            host = torch.from_numpy(array.view(_BITS[name]).copy()).view(getattr(torch, name))
        else:
            host = torch.from_numpy(array.copy())
        # NumPy gives an empty array strides of 0, which PyTorch's own never have.
        with self.if_it_fits():
            return host.to(DEVICE) if array.size else host.new_empty(array.shape, device=DEVICE)

    def view(self, tensor, shape, strides, offset):
        return tensor.as_strided(shape, strides, offset)

    def assign(self, tensor, array):
        tensor.detach().copy_(self.tensor(array))

    def set_threads(self, count):
        if gpu is not None:
            raise Unsupported("the number of threads is for the CPU's kernels")
        before = torch.get_num_threads()
        torch.set_num_threads(count)
        return before

    def wait(self, results):
        if gpu is not None:
            with on_device():
                torch.cuda.synchronize()

    def device_growth(self):
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        return lambda: torch.cuda.max_memory_allocated() - before

    def array(self, tensor):
        with on_device():
            host = _as_result(tensor).detach().cpu()
        name = str(host.dtype).partition(".")[2]
        if name in _BITS:
            bits = host.view(getattr(torch, _BITS[name].__name__)).numpy()
            return bits.view([(name, f"<u{bits.itemsize}")])
        return host.numpy(force=True)

    def call(self, function, tensors, attrs, mode):
        try:
            with self.if_it_fits(), on_device():
                poison_free_blocks()
                if not COMPILES:
                    return function(*tensors, **attrs)
                return target_compiler().call(function, tensors, attrs, mode == "dynamic_shapes")
        except NotImplementedError as error:
            # The bindings list the CPU's dtypes, so there a refusal is news. CUDA has fewer.
            if gpu is not None and _NO_KERNEL.match(str(error)):
                raise Unsupported(str(error)) from None
            raise

    def compiled_runs(self):
        return target_compiler().runs if COMPILES else 0

    def runs_programs(self):
        return type(self).call is Eager.call

    def gradients(self, forward, tensors, backward):
        """`write` is a `.grad` of None, `add` one that is there, and `null` a frozen tensor."""
        leaves = [one for one in zip(tensors, backward.requests, backward.buffers) if one[1]]
        for x, request, buffer in leaves:
            x.requires_grad_(request != "null")
            x.grad = None if request == "write" else buffer
        pairs = zip(forward(), backward.cotangents)
        heads = [(y, g) for y, g in pairs if g is not None and _as_result(y).requires_grad]
        with self.if_it_fits(), on_device():
            poison_free_blocks()
            torch.autograd.backward([y for y, _ in heads], [g for _, g in heads])
        # To autograd, no gradient is a gradient of zero.
        return [torch.zeros_like(x) if x.grad is None else x.grad for x, *_ in leaves]
