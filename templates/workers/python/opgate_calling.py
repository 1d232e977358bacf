"""How a case reaches a Python library. Workers and reproducers both call it this way."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


class Unsupported(Exception):
    """Raised by a call that the library declines; the case is skipped with this reason."""


class Absent(Unsupported):
    """Raised by a call that this version of the library lacks; the operator is "not checked"."""


class Unavailable(Exception):
    """Raised by `setup` when a prerequisite is missing; the target is then not run."""


class Fatal(Exception):
    """Raised by a call after which the process cannot go on, as with a sticky device error."""


class Adapter:
    """Carries arrays to the library and back. A binding's `adapter` names a subclass."""

    def tensor(self, array: Any) -> Any:
        return array.copy()

    def array(self, tensor: Any) -> Any:
        """Must wait for the result, so that an error is blamed on the case that caused it."""
        return np.asarray(tensor)

    def tensors(self, values: list[Any]) -> list[Any]:
        return [self.tensor(x) if isinstance(x, np.ndarray) else x for x in values]

    def view(self, tensor: Any, shape: Any, strides: Any, offset: int) -> Any:
        """Part of a flat tensor, without a copy. The strides and the offset count elements."""
        steps = [stride * tensor.itemsize for stride in strides]
        bits = tensor[offset:].view(f"u{tensor.itemsize}")  # or a float that NumPy lacks is lost
        return np.lib.stride_tricks.as_strided(bits, shape, steps).view(tensor.dtype)

    def wait(self, results: list[Any]) -> None:
        """Return once the results are computed. `bench` times this too, so it should not copy."""
        for result in results:
            self.array(result)

    def overrun(self) -> list[int]:
        """The results of the last case beside which memory was overwritten, if it can tell."""
        return []

    def device_growth(self) -> Any:
        """A function that gives the most bytes that the GPU has held beyond those it holds now."""

    def begin(self, shapes: list[tuple[int, ...]]) -> None:
        """Told the shapes of a case's inputs and expected outputs, before anything else."""

    def call(self, function: Any, tensors: list[Any], attrs: dict[str, Any], mode: str) -> Any:
        return function(*tensors, **attrs)

    def runs_programs(self) -> bool:
        """Whether `call` can be given a chain of operators, which comes with no attributes."""
        return type(self).call is Adapter.call

    def gradients(self, forward: Any, tensors: list[Any], backward: Backward) -> list[Any]:
        """Run `forward()` and the backward pass, and return the buffers that are not None."""
        raise Unsupported("the adapter has no backward pass")


class Backward(NamedTuple):
    """Each list has None for a tensor that takes no part."""

    requests: list[str | None]  # by input: write, add or null
    buffers: list[Any]  # by input
    cotangents: list[Any]  # by output


def chained(adapter: Any, steps: list[Any]) -> Any:
    """One function from several. A step is a function, attributes, and two counts of tensors:
    its own inputs, and its results.

    A step's first result, still in the library's hands, goes before the next one's own inputs.
    """

    if not adapter.runs_programs():
        raise Unsupported("the adapter runs one operator at a time")

    def takes_arrays() -> bool:
        return isinstance(adapter.tensor(np.ones(1, "float32")), np.ndarray)

    def program(*tensors: Any) -> Any:
        left, fed = list(tensors), []
        for function, attrs, inputs, results in steps:
            if fed and isinstance(fed[0], np.ndarray) and not takes_arrays():
                raise Unsupported("a step's result is no tensor of the library")
            result = function(*fed, *left[:inputs], **attrs)
            several = results > 1 or isinstance(result, (tuple, list))
            left, fed = left[inputs:], [result[0] if several else result]
        return result

    return program


def as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, (tuple, list)) else [result]


def run(adapter: Any, function: Any, inputs: list[Any], attrs: Any, mode: str, case: Any) -> Any:
    """Call the library with arrays, and return its tensors and its results as arrays.

    `case` has the outputs' shapes, the backward pass or None, and perhaps the inputs' views.
    """
    shapes, backward, *views = case
    adapter.begin([x.shape for x in inputs if isinstance(x, np.ndarray)] + shapes)
    given = adapter.tensors(inputs)
    seen = list(given)
    for place, view in enumerate(views[: len(inputs)]):
        if view and view[1]:
            shape, strides, offset = view
            seen[place] = adapter.view(
                seen[place], shape, strides, offset // inputs[place].itemsize
            )

    def forward() -> list[Any]:
        return as_list(adapter.call(function, seen, attrs, mode))

    if backward:
        backward = Backward(backward[0], *map(adapter.tensors, backward[1:]))
    results = adapter.gradients(forward, seen, backward) if backward else forward()
    for place, result in enumerate(results):
        if result is None and backward:
            raise ValueError(
                f"the adapter's `gradients` gave None at place {place} of its list. It must give "
                "a tensor for each input that has a request, and nothing for the others"
            )
        if result is None:
            raise ValueError(f"the call gave None for its output {place}, and not a tensor")
    return given, [np.asarray(adapter.array(one)) for one in results]
