"""Carries cases to MXNet 1.6 to 2.0, imperatively or as a graph, and sets the library up."""

import contextlib
import ctypes
import os
import re
import sys
import types
from pathlib import Path

import numpy as onp

if gpu is not None:
    # The CUDA wheel asks for these by name, and NVIDIA's wheels put them off the loader's path.
    _waiting = [path for folder in sys.path for path in Path(folder).glob("nvidia/*/lib/*.so.*")]
    for _path in _waiting * 2:  # twice, since they depend on each other
        try:  # noqa: SIM105
            ctypes.CDLL(str(_path), ctypes.RTLD_GLOBAL)
        except OSError:
            pass
if options.get("onednn", "on").lower() not in ("on", "off"):
    raise ValueError(f"onednn is on or off, not {options['onednn']!r}")
if options.get("onednn", "on").lower() == "off":
    os.environ.update(MXNET_MKLDNN_ENABLED="0", MXNET_ONEDNN_ENABLED="0")

import mxnet
import mxnet.runtime

# What bindings call. While a graph is built, its `nd`, `np` and `npx` make symbols.
mx = mxnet
MXNET_2 = mxnet.__version__.startswith("2")
CONTEXT = mxnet.cpu() if gpu is None else mxnet.gpu(gpu)
CONTEXT.__enter__()
if gpu is not None:
    if not mxnet.runtime.Features().is_enabled("CUDA"):
        raise RuntimeError("this MXNet was built without CUDA")
    if mxnet.context.num_gpus() <= gpu:
        raise Unavailable(f"no GPU: MXNet finds no gpu:{gpu}")
    _name = ctypes.create_string_buffer(256)
    ctypes.CDLL("libcuda.so.1").cuDeviceGetName(_name, 256, gpu)
    facts["gpu"] = _name.value.decode()
_wide = mxnet.runtime.Features().is_enabled("INT64_TENSOR_SIZE")
facts["sizes"] = "64-bit" if _wide else "32-bit"
# oneDNN has other kernels for AVX-512, unless it is told to stop short of that.
_has = getattr(onp.core._multiarray_umath, "__cpu_features__", {}).get("AVX512_SKX")
_most = os.environ.get("DNNL_MAX_CPU_ISA", os.environ.get("MKLDNN_MAX_CPU_ISA", "ALL"))
facts["avx512"] = "yes" if _has and _most.upper().startswith(("ALL", "AVX512")) else "no"
if "extension" in files:
    mxnet.library.load(files["extension"], verbose=False)

_SYMBOLIC = types.SimpleNamespace(
    **{**vars(mxnet), "nd": mxnet.sym, "np": mxnet.sym.np, "npx": mxnet.sym.npx}
)
_SHAPES = {}


def dims(x):
    """An input's shape. A symbol does not know its own."""
    if not is_tensor(x) and id(x) not in _SHAPES:
        raise Unsupported("the call needs a shape that is known only once the graph has run")
    return x.shape if is_tensor(x) else _SHAPES[id(x)]


def into(out):
    """The keyword for an output, if the case has one. Symbols take none."""
    return {} if out is None else {"out": out}


def is_tensor(x):
    return isinstance(x, mxnet.nd.NDArray)


class Nd(Adapter):
    """The legacy arrays of `mx.nd`."""

    numpy_arrays = False

    def begin(self, shapes):
        # The engine keeps an earlier case's error, and would raise it again in this one.
        with contextlib.suppress(Exception):
            mxnet.nd.waitall()
        # Only NumPy's shape semantics can hold an array of rank 0 or with no elements. The last
        # shape is an output's, where legacy operators give (1,) for a scalar.
        special = any(0 in shape for shape in shapes) or () in shapes[:-1]
        mxnet.util.set_np(shape=self.numpy_arrays or special, array=self.numpy_arrays)

    def tensor(self, array):
        self.assign(result := self.empty(array), array)
        return result

    def assign(self, tensor, array):
        if array.size:
            tensor._sync_copyfrom(array)

    def empty(self, array):
        return mxnet.nd.empty(array.shape, CONTEXT, array.dtype)

    def array(self, tensor):
        if is_tensor(tensor) and not tensor.size:
            mxnet.nd.waitall()  # copying nothing waits for nothing, and so would hide an error
        return tensor.asnumpy() if is_tensor(tensor) else onp.asarray(tensor)

    def wait(self, results):
        mxnet.nd.waitall()

    def call(self, function, tensors, attrs, mode):
        try:
            if mode == "hybridized":
                return self.hybridized(function, tensors, attrs)
            return function(*tensors, **attrs)
        except AttributeError as error:
            lacking = re.match(r"module 'mxnet(.*)' has no attribute '(\w+)'", str(error))
            # A function that exists, and calls a kernel that does not, is broken and not lacking.
            if lacking and not lacking[1].endswith("numpy._internal"):
                name = f"mxnet{lacking[1]}.{lacking[2]}"
                raise Absent(f"MXNet {mxnet.__version__} has no {name}") from None
            raise

    def runs_programs(self):
        return type(self).call is Nd.call

    def hybridized(self, function, tensors, attrs):
        """What `HybridBlock.hybridize` does: trace with symbols, and run the cached graph."""
        global mx
        given = {f"input{n}": x for n, x in enumerate(tensors) if is_tensor(x)}
        symbols = [self.symbol(f"input{n}") if is_tensor(x) else x for n, x in enumerate(tensors)]
        _SHAPES.update((id(s), x.shape) for s, x in zip(symbols, tensors) if is_tensor(x))
        mx = _SYMBOLIC
        try:
            result = function(*symbols, **attrs)
        finally:
            mx = mxnet
            _SHAPES.clear()
        if isinstance(result, (tuple, list)):
            result = mxnet.sym.Group(list(result), type(result[0]))
        if not result.list_inputs():
            # A cached graph must have an input, so it gets one that it only hands back.
            result = mxnet.sym.Group([result, self.symbol("spare")], type(result))
            return mxnet.nd.CachedOp(result)(self.tensor(onp.ones(1, "float32")))[:-1]
        return mxnet.nd.CachedOp(result)(*(given[name] for name in result.list_inputs()))

    def symbol(self, name):
        return mxnet.sym.var(name)

    def gradients(self, forward, tensors, backward):
        taking_part = [n for n, request in enumerate(backward.requests) if request]
        buffers = [backward.buffers[n] for n in taking_part]
        for n, buffer in zip(taking_part, buffers):
            mxnet.autograd.mark_variables([tensors[n]], [buffer], backward.requests[n])
        with mxnet.autograd.record(train_mode=self.training):
            pairs = zip(forward(), backward.cotangents)
            heads = [(y, cotangent) for y, cotangent in pairs if cotangent is not None]
            if "write" not in backward.requests and "add" not in backward.requests:
                # MXNet refuses a backward pass that writes nothing at all.
                other = self.tensor(onp.ones(1, "float32"))
                other.attach_grad()
                heads.append((other * 2, other))
        # The forward check is the one that judges the outputs' dtypes and shapes.
        cotangents = [
            g if (g.dtype, g.shape) == (y.dtype, y.shape) else self.like(y, g) for y, g in heads
        ]
        mxnet.autograd.backward([y for y, _ in heads], cotangents, train_mode=self.training)
        mxnet.nd.waitall()
        return buffers

    training = True  # whether gradients are recorded as in training

    def like(self, y, cotangent):
        return self.tensor(cotangent.asnumpy().astype(y.dtype).reshape(y.shape))


class Np(Nd):
    """The NumPy-compatible arrays of `mx.np` and `mx.npx`."""

    numpy_arrays = True

    def empty(self, array):
        return super().empty(array).as_np_ndarray()

    def symbol(self, name):
        return super().symbol(name).as_np_ndarray()

    def hybridized(self, function, tensors, attrs):
        if not MXNET_2:
            return super().hybridized(function, tensors, attrs)

        # MXNet 2 traces arrays, not symbols.
        class Block(mxnet.gluon.HybridBlock):
            def forward(self, *arrays):
                rest = iter(arrays)
                return function(*(next(rest) if is_tensor(x) else x for x in tensors), **attrs)

        # It crashes on a graph that uses no input, so such a graph also copies a spare one.
        class WithSpare(Block):
            def forward(self, spare):
                result = super().forward()
                return [*(result if isinstance(result, (tuple, list)) else [result]), spare + 0]

        arrays = list(filter(is_tensor, tensors))
        block = Block() if arrays else WithSpare()
        block.hybridize()
        return block(*arrays) if arrays else block(self.tensor(onp.ones(1, "float32")))[:-1]
