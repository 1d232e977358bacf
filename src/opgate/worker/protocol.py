"""What the judge and a worker say to each other.

It is a plain byte stream over the worker's stdin and stdout, so the worker moves the library's own
output to stderr. Requests are sent in batches, and answered one by one.

    Set-up    GPU index or none, options, files, whether to fork
    Greeting  Status, message, facts, the files loaded
    Request   Number, function (or a program's steps), mode, placement, attributes, inputs, outputs
              (poison, byte length, input to overwrite). Then, where they apply: a gradient's
              requests, buffers and cotangents, the views, the counts of timed calls, how to
              fill large inputs, the tensors that a C++ call saves (as outputs are given), the form
    Fetch     Number, none, output, start, count: some bytes of a large case's answer
    Reply     Number, status (ok, unsupported, absent, raises, fatal, unrepeatable), message,
              seconds, modified inputs, overrun tensors, outputs
    died      From a forking worker's parent: a child's exit status, and a mark
    ready     The judge sends the mark back, and a new child starts
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from opgate import dtypes
from opgate.dtypes import Array, Shape
from opgate.oracle.gradient import Backward
from opgate.results.record import NoAnswer
from opgate.worker.wire import ProtocolError, Tensor


@cache
def poison(dtype: str) -> Array:
    """The bits that an output holds before the call, as one unsigned integer."""
    found = dtypes.info(dtype)
    return np.array([found.poison], f"u{found.bits // 8}")


@dataclass(frozen=True)
class Output:
    dtype: str
    shape: Shape
    in_place: int | None = None  # the input whose memory it is

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * poison(self.dtype).itemsize

    def message(self) -> list[Any]:
        filling = Tensor(self.dtype, self.shape, poison(self.dtype).data.cast("B"))
        return [filling, self.bytes, self.in_place]


class View(NamedTuple):
    """How the library is to see a tensor that travels in another form."""

    shape: Shape
    strides: Shape = ()  # in elements; none for a packed tensor
    offset: int = 0  # in bytes


class Form(NamedTuple):
    """How the worker makes the call, if not plainly."""

    outputs: Sequence[str]  # the names under which a Python call is given its outputs
    twice: bool  # the first input takes the place of the second
    repeat: bool  # the call is made twice, and must give the same bits
    earlier: Sequence[Array | None]  # the inputs of a call that is made first, in the same tensors
    threads: int  # how many the library is to use, or 0 for its usual number


class Timing(NamedTuple):
    warmup: int
    runs: int


class Filling(NamedTuple):
    """A large input, which the worker makes by repeating the one that it is sent."""

    shape: Shape
    bytes: int
    patches: Sequence[tuple[int, Tensor]] = ()  # written over that, each at its offset in bytes


@dataclass(frozen=True)
class Fetch:
    """Asks for some bytes of an output of the latest request, which had fillings."""

    output: int
    start: int
    bytes: int
    calls = 1
    holds_outputs = False

    @property
    def reply_bytes(self) -> int:
        return self.bytes

    def message(self, number: int) -> list[Any]:
        return [number, None, self.output, self.start, self.bytes]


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
    alignment: int = 1
    slack: int = 0  # bytes after each tensor that the library may read
    views: Sequence[View | None] = ()  # none, or one for each input, output and perhaps cotangent
    timing: Timing | None = None  # if given, the reply holds each run's seconds and the peak bytes
    fillings: Sequence[Filling | None] = ()  # if given, by input; the outputs stay in the worker
    saved: Sequence[Output] = ()  # what a C++ call keeps for its backward call; never sent back
    name: str = ""  # of its case and call, for placing blame
    form: Form | None = None

    @cached_property
    def bytes(self) -> int:
        inputs = [x.nbytes for x in self.inputs if x is not None]
        inputs += [one.bytes for one in self.fillings if one]
        return sum(inputs) + sum(output.bytes for output in (*self.outputs, *self.saved))

    @property
    def reply_bytes(self) -> int:
        buffers = self.backward.buffers if self.backward else []
        results = sum(x.nbytes for x in buffers if x is not None)
        return 0 if self.fillings else results + sum(output.bytes for output in self.outputs)

    @property
    def calls(self) -> int:
        twice = self.form and (self.form.repeat or self.form.earlier)
        return sum(self.timing) if self.timing else 1 + bool(twice)

    @property
    def holds_outputs(self) -> bool:
        return bool(self.fillings)

    def message(self, number: int) -> list[Any]:
        back = self.backward
        backward = back and [back.requests, _tensors(back.buffers), _tensors(back.cotangents)]
        how = self.form
        form = how and [*how[:3], _given(how.earlier, self.scalars), how.threads]
        return [
            number,
            self.function,
            self.mode,
            [self.at_start, self.alignment, self.slack],
            self.attrs,
            _given(self.inputs, self.scalars),
            [one.message() for one in self.outputs],
            backward,
            self.views,
            self.timing,
            self.fillings,
            [one.message() for one in self.saved],
            form,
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


def _given(arrays: Sequence[Array | None], scalars: Sequence[int]) -> list[Any]:
    pairs = enumerate(zip(arrays, _tensors(arrays), strict=True))
    return [np.asarray(x).item() if place in scalars else one for place, (x, one) in pairs]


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
    status: str  # see above. After `fatal`, which is an error too, the worker exits
    message: str
    seconds: float
    # These two number the tensors as `Check.tensor_names` lists them. Scratch space is -1.
    modified: Sequence[int]
    overrun: Sequence[int]
    outputs: Sequence[Array]
    stored: Sequence[Array] = ()  # the outputs as they came, if they have been unpacked

    @classmethod
    def parse(cls, value: Any, number: int, held: bool = False) -> "Reply":
        """Outputs that the worker `held` come as stand-ins, of their dtypes and shapes."""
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
                return cls(
                    status, text, seconds, changed, overrun, [_array(x, held) for x in outputs]
                )
        raise ProtocolError("the reply is not an answer to this case")


def _array(tensor: Any, held: bool) -> Array:
    try:
        # Any numeric dtype is read, so that a wrong one is reported as that.
        if tensor.dtype.isidentifier() and min(tensor.shape, default=0) >= 0:
            if held:
                return np.broadcast_to(np.zeros((), dtypes.numpy_dtype(tensor.dtype)), tensor.shape)
            array: Array = tensor.array()
            return array if array.flags.aligned else array.copy()
    except (AttributeError, TypeError, ValueError):
        pass
    raise ProtocolError("an output's bytes do not match its dtype and shape")


@dataclass(frozen=True)
class Death:
    """How a worker came to give no reply."""

    kind: NoAnswer
    message: str
    signal: str | None = None
    stderr: str = ""
    killer: str = ""  # who ended it, if that is shown not to be the library
