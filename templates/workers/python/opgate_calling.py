"""How a case reaches a Python library. Workers and reproducers both call it this way."""

from __future__ import annotations

from functools import partial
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


class Unrepeatable(Exception):
    """Two calls on the same inputs gave different bits."""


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

    def assign(self, tensor: Any, array: Any) -> None:
        """Give a tensor other values, in the memory that it has."""
        tensor[...] = self.tensor(array)

    def set_threads(self, count: int) -> int:
        """Have the library use so many threads, and return how many it used before."""
        raise Unsupported("the adapter cannot set the number of threads")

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

    def compiled_runs(self) -> int:
        """How often compiled code has run. In a compiled mode, a call must add to it."""
        return 0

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

    `case` has the outputs' shapes, the backward pass or None, and perhaps the tensors' views.
    """
    shapes, *_ = case
    adapter.begin([x.shape for x in inputs if isinstance(x, np.ndarray)] + shapes)
    given = adapter.tensors(inputs)
    return given, results_of(adapter, function, (inputs, given), attrs, mode, case)


def run_in_form(
    adapter: Any, function: Any, inputs: list[Any], attrs: Any, mode: str, case: Any, form: Any
) -> Any:
    """As `run`. A form has the outputs to hand over, each as a poisoned array or the place of an
    input; whether the first input is the second too; whether to repeat; earlier inputs; and a
    number of threads, or 0.
    """
    (outputs, twice, repeat, earlier, threads), (shapes, _, *views) = form, case
    if threads:
        usual = adapter.set_threads(threads)
        try:
            return run(adapter, function, inputs, attrs, mode, case)
        finally:
            adapter.set_threads(usual)
    adapter.begin([x.shape for x in inputs if isinstance(x, np.ndarray)] + shapes)
    given = adapter.tensors(earlier or inputs)
    given[1:2] = given[:1] if twice else given[1:2]
    buffers = [given[x] if isinstance(x, int) else adapter.tensor(x) for x in outputs.values()]
    seen = viewed(adapter, list(outputs.values()), buffers, views[len(inputs) :])
    if outputs:
        function = partial(writing, function, dict(zip(outputs, seen)))
    call = adapter, function, (inputs, given), attrs, mode, case
    results = results_of(*call)
    if earlier:
        for place, x in enumerate(inputs):
            if isinstance(x, np.ndarray):
                adapter.assign(given[place], x)
            else:
                given[place] = x
        results = results_of(*call)
    if repeat and [x.tobytes() for x in results] != [x.tobytes() for x in results_of(*call)]:
        raise Unrepeatable("two calls on the same inputs gave different bits")
    return given, [np.asarray(adapter.array(one)) for one in buffers] or results


def writing(function: Any, outputs: dict[str, Any], /, *tensors: Any, **attrs: Any) -> Any:
    """What counts is what the outputs hold, whatever the call returns."""
    function(*tensors, **attrs, **outputs)
    return list(outputs.values())


def viewed(adapter: Any, arrays: list[Any], tensors: list[Any], views: list[Any]) -> list[Any]:
    seen = list(tensors)
    for place, view in enumerate(views[: len(arrays)]):
        if view and view[1]:
            shape, strides, offset = view
            seen[place] = adapter.view(
                seen[place], shape, strides, offset // arrays[place].itemsize
            )
    return seen


def gradients_of(
    adapter: Any, function: Any, tensors: Any, attrs: Any, mode: str, forward: Any, backward: Any
) -> Any:
    """By the binding's own backward call if it has one, and else by the adapter."""
    if not hasattr(function, "own_backward"):
        return adapter.gradients(forward, tensors, backward)
    given = [*backward.cotangents, *forward(), *tensors]
    found = as_list(adapter.call(function.own_backward, given, attrs, mode))
    asked = [place for place, request in enumerate(backward.requests) if request]
    for place in asked:
        if place >= len(found) or found[place] is None:
            raise ValueError(f"`backward` gave no gradient for input {place}, counted from 0")
    return [found[place] for place in asked]


def results_of(adapter: Any, function: Any, inputs: Any, attrs: Any, mode: str, case: Any) -> Any:
    """`inputs` has the arrays, and the tensors that were made of them."""
    shapes, backward, *views = case
    seen = viewed(adapter, *inputs, views)

    def forward() -> list[Any]:
        compiled = mode in ("static_shapes", "dynamic_shapes")
        before = compiled and adapter.compiled_runs()
        result = adapter.call(function, seen, attrs, mode)
        if compiled and adapter.compiled_runs() == before:
            raise Absent("no compiled code ran")
        return as_list(result)

    if backward:
        requests, buffers, cotangents = backward
        own = views[len(seen) + len(shapes) :]
        cotangents = viewed(adapter, cotangents, adapter.tensors(cotangents), own)
        backward = Backward(requests, adapter.tensors(buffers), cotangents)
    call = adapter, function, seen, attrs, mode
    results = gradients_of(*call, forward, backward) if backward else forward()
    for place, result in enumerate(results):
        if result is None and backward:
            raise ValueError(
                f"the adapter's `gradients` gave None at place {place} of its list. It must give "
                "a tensor for each input that has a request, and nothing for the others"
            )
        if result is None:
            raise ValueError(f"the call gave None for its output {place}, and not a tensor")
    return [np.asarray(adapter.array(one)) for one in results]
