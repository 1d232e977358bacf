"""Carries cases to the kernels of language models, which may have several results."""

from model import ModelKernel  # noqa: F401 - the bindings call it


class Explicit(Adapter):  # noqa: F821 - the worker gives a prelude this name
    def call(self, function, tensors, attrs, mode):
        results, self.backward = function(*tensors, **attrs)
        return results if len(results) > 1 else results[0]

    def gradients(self, forward, tensors, backward):
        forward()
        found = self.backward(backward.cotangents)
        return [
            old if request == "null" else (old + dx if request == "add" else dx).astype(old.dtype)
            for request, old, dx in zip(backward.requests, backward.buffers, found, strict=False)
            if request
        ]
