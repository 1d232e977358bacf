"""What the judge and a worker say to each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from opgate import dtypes
from opgate.catalog.gradient import Backward
from opgate.dtypes import Array, Shape
from opgate.results.record import NoAnswer
from opgate.verify.wire import ProtocolError, Tensor

# Signalling NaNs with a payload of their own, which no arithmetic produces.
_FLOAT_POISON = {
    "float16": 0x7DA5,
    "bfloat16": 0x7FA5,
    "float32": 0x7FA5A5A5,
    "float64": 0x7FF5A5A5A5A5A5A5,
}


@cache
def poison(dtype: str) -> Array:
    """The bits that an output holds before the call, as one unsigned integer."""
    size = dtypes.numpy_dtype(dtype).itemsize
    return np.array([_FLOAT_POISON.get(dtype, int("A5" * size, 16))], f"u{size}")


@dataclass(frozen=True)
class Output:
    dtype: str
    shape: Shape
    in_place: int | None = None  # the input whose memory it is

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * poison(self.dtype).itemsize


@dataclass(frozen=True)
class Request:
    function: str | Sequence[tuple[str, Sequence[Any], int, int]]  # see `chained`
    mode: str
    at_start: bool  # which guard page the tensors touch: before them, or after
    attrs: Sequence[Any]
    inputs: Sequence[Array | None]
    outputs: Sequence[Output]
    scalars: Sequence[int] = ()  # the inputs that go as plain numbers
    backward: Backward | None = None  # if given, the reply holds gradient buffers, not outputs
    alone: bool = False  # it may corrupt memory, so its worker is used for nothing else

    @property
    def bytes(self) -> int:
        inputs = sum(x.nbytes for x in self.inputs if x is not None)
        return inputs + sum(output.bytes for output in self.outputs)

    def message(self, number: int) -> list[Any]:
        inputs = _tensors(self.inputs)
        for place in self.scalars:
            inputs[place] = np.asarray(self.inputs[place]).item()
        back = self.backward
        backward = back and [back.requests, _tensors(back.buffers), _tensors(back.cotangents)]
        outputs = [
            [
                Tensor(one.dtype, one.shape, poison(one.dtype).data.cast("B")),
                one.bytes,
                one.in_place,
            ]
            for one in self.outputs
        ]
        return [
            number,
            self.function,
            self.mode,
            self.at_start,
            self.attrs,
            inputs,
            outputs,
            backward,
        ]


def chained(steps: Sequence[Request]) -> Request:
    """One request for a program. Its `function` lists the steps, as the worker takes them."""
    inputs: list[Array | None] = []
    functions, scalars = [], list[int]()
    for number, step in enumerate(steps):
        fed = int(number > 0)
        scalars += [len(inputs) + place - fed for place in step.scalars]
        inputs += step.inputs[fed:]
        functions.append(
            (str(step.function), step.attrs, len(step.inputs) - fed, len(step.outputs))
        )
    alone = any(step.alone for step in steps)
    return replace(
        steps[-1], function=functions, attrs=[], inputs=inputs, scalars=scalars, alone=alone
    )


def _tensors(arrays: Sequence[Array | None]) -> list[Any]:
    return [None if x is None else Tensor.of(x, dtypes.name_of(x)) for x in arrays]


@dataclass(frozen=True)
class Greeting:
    status: str  # ok, unavailable, or anything else for an error
    message: str
    facts: dict[str, str]
    loaded: list[str]

    @classmethod
    def parse(cls, value: Any) -> "Greeting":
        match value:
            case [str(status), str(message), list(facts), list(loaded)]:
                pairs = (pair for pair in facts if isinstance(pair, list) and len(pair) == 2)
                named = {str(name): str(fact) for name, fact in pairs}
                return cls(status, message, named, list(map(str, loaded)))
        raise ProtocolError("the first reply is not a greeting")


@dataclass(frozen=True)
class Reply:
    status: str  # ok, unsupported, raises, or fatal: raised, and the worker then exits
    message: str
    seconds: float
    modified: Sequence[int]  # inputs
    overrun: Sequence[int]  # inputs, and then outputs
    outputs: Sequence[Array]

    @classmethod
    def parse(cls, value: Any, number: int) -> "Reply":
        match value:
            case [
                int(n),
                str(status),
                str(text),
                float(seconds),
                list(changed),
                list(overrun),
                list(outputs),
            ] if (
                n == number
                and math.isfinite(seconds)
                and all(isinstance(index, int) for index in changed + overrun)
            ):
                return cls(status, text, seconds, changed, overrun, list(map(_array, outputs)))
        raise ProtocolError("the reply is not an answer to this case")


def _array(tensor: Any) -> Array:
    try:
        # Any numeric dtype is read, so that a wrong one is reported as that.
        if tensor.dtype.isalnum() and min(tensor.shape, default=0) >= 0:
            array: Array = tensor.array()
            return np.require(array, requirements="A")
    except (AttributeError, TypeError, ValueError):
        pass
    raise ProtocolError("an output's bytes do not match its dtype and shape")


@dataclass(frozen=True)
class Death:
    """How a worker came to give no reply."""

    kind: NoAnswer
    message: str
    signal: str | None = None
    stderr: str = field(default="")

    @property
    def from_outside(self) -> bool:
        """Whether someone else killed it: a user, a scheduler or the kernel's OOM killer."""
        return self.signal in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
