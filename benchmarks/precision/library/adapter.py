"""Carries cases to the NumPy kernels, each of which returns its own backward pass."""

from kernels import Kernel  # noqa: F401 - the bindings call it


class Explicit(Adapter):  # noqa: F821 - the worker gives a prelude this name
    def call(self, function, tensors, attrs, mode):
        result, self.backward = function(*tensors, **attrs)
        return result

    def gradients(self, forward, tensors, backward):
        forward()
        pairs = list(zip(backward.requests, backward.buffers, strict=True))
        added = [buffer if request == "add" else None for request, buffer in pairs]
        found = list(self.backward(backward.cotangents[0], added))
        return [
            buffer if request == "null" else found[place]
            for place, (request, buffer) in enumerate(pairs)
            if request
        ]
