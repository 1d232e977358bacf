"""Which graphs have one right answer in every library.

A valid graph keeps each value in range, whatever its inputs hold within theirs. It writes only
where no other view or backward pass could be misled.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np

from opgate.api import Graph, Shape, Step
from opgate.ops.graphs.running import Values
from opgate.ops.graphs.steps import Rule

FLOAT_INPUTS, INTEGER_INPUTS = 3.0, 255  # the largest size of an input's value
CLEAR_OF_ZERO = 0.25
_FLOAT_VALUES, _INTEGER_VALUES = 4000, 1 << 30  # far from the ends of float16, and within int32
_ANGLE = 16  # a rounding error moves a sine of anything larger too far to say much
_MOST_ELEMENTS = 1 << 22
CHOICES: Mapping[str, Sequence[float]] = {
    "a": (0, -1),
    "k": (True, False),
    "s": (0, 1),
    "n": (1, 2),
    "d": (2, 3, 7),
}

Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Language:
    """What one operator's graphs are made of."""

    name: str
    rules: Mapping[str, Rule]
    constants: Sequence[float]
    writes: Literal["none", "copies", "x"] = "none"
    constant_share: float = 0.35  # of the operands that may be constants

    @property
    def integers(self) -> bool:
        return "widen" in self.rules


class Analysis:
    """Takes a graph's steps in turn, and refuses an invalid one by ValueError, with no effect."""

    def __init__(self, language: Language, shape: Shape) -> None:
        self.language, self.steps = language, list[Step]()
        blank = np.ones(shape, np.int32 if language.integers else np.float32)
        self.values = Values(language.rules, x=blank, y=blank)
        most = INTEGER_INPUTS if language.integers else FLOAT_INPUTS
        self._ranges: dict[str, Range] = dict.fromkeys("xy", (-most, most))  # by owner
        self.writable = {"x"} if language.writes == "x" else set()
        self._unrounded = {"x", "y"}  # owners that hold only inputs' values

    def range(self, argument: Any) -> Range:
        if isinstance(argument, str):
            return self._ranges[self.owner(argument)]
        return (1, 1) if math.isnan(argument) else (argument, argument)

    def owner(self, name: str) -> str:
        return self.values.views[name].owner if name in self.values.views else name

    def take(self, step: Step) -> None:
        rule = self._rule(step)
        tensors = [one for one in step.arguments if isinstance(one, str)]
        owners = list(map(self.owner, tensors))
        try:
            with np.errstate(all="ignore"):
                given = (self.values[a] if isinstance(a, str) else a for a in step.arguments)
                shape = np.shape(rule.function(*given))
        except (ValueError, IndexError):
            raise ValueError(f"the shapes do not fit in {step}") from None
        if not (shape and 0 < math.prod(shape) <= _MOST_ELEMENTS):
            raise ValueError(f"the result of {step} is empty, too large or of rank 0")
        if rule.kind == "write":
            self._check_write(step, shape, owners)
        if step.name == "select" and not (self.language.integers or owners[0] in self._unrounded):
            raise ValueError(f"{step} tests a value that may be rounded")
        low, high = self._range(step, rule)
        self.values.take(step)
        self.steps.append(step)
        self._note(step, rule, owners, (low, high))

    def _note(self, step: Step, rule: Rule, owners: Sequence[str], found: Range) -> None:
        moved = rule.kind in ("view", "copy") and self._unrounded.issuperset(owners)
        # `flatten` may give a view or a copy, and a backward pass may need what it has read.
        if step.name == "flatten" or not (rule.linear or self.language.writes == "x"):
            self.writable -= set(owners[rule.kind == "write" :])
        if not step.result:
            self._unrounded.discard(owners[0])
            ends = *found, *self._ranges[owners[0]]
            self._ranges[owners[0]] = min(ends), max(ends)
        elif rule.kind != "view":
            self._ranges[step.result] = found
            self._unrounded.update([step.result] * moved)
            if self.language.writes != "none" and step.name in ("copy", "add", "subtract", "flip"):
                self.writable.add(step.result)

    def _rule(self, step: Step) -> Rule:
        if not (rule := self.language.rules.get(step.name)):
            raise ValueError(f"there is no step {step.name}, but {', '.join(self.language.rules)}")
        constant = int if self.language.integers else float

        def suits(letter: str, given: Any) -> bool:
            if isinstance(given, str) or letter == "t":
                return isinstance(given, str) and letter in "to"
            if letter in "oc":
                return type(given) is constant and (constant is float or 0 <= given < 128)
            return type(given) is type(CHOICES[letter][0]) and given in CHOICES[letter]

        fits = len(step.arguments) == len(rule.arguments)
        fits = fits and all(map(suits, rule.arguments, step.arguments))
        if not fits or not any(isinstance(one, str) for one in step.arguments):
            raise ValueError(f"{step.name} does not take the arguments of {step}")
        if bool(step.result) == (rule.kind == "write"):
            raise ValueError(f"{step} must name its result unless it writes in place")
        return rule

    def _check_write(self, step: Step, shape: Shape, owners: Sequence[str]) -> None:
        places = self.values.view(str(step.arguments[0])).places
        if owners[0] not in self.writable or np.unique(places).size < places.size:
            raise ValueError(f"{step} writes where it may not")
        if owners[0] in owners[1:] or shape != places.shape:
            raise ValueError(f"{step} reads the memory that it writes, or does not fit it")

    def _range(self, step: Step, rule: Rule) -> Range:
        pairs = zip(rule.arguments, step.arguments, strict=True)
        ranges = [self.range(given) for letter, given in pairs if letter in "toc"]
        if rule.positive is not None and ranges[rule.positive][0] < CLEAR_OF_ZERO:
            raise ValueError(f"{step} needs an operand of at least {CLEAR_OF_ZERO}")
        sizes = [max(map(abs, one)) for one in ranges]
        if rule.values == "unit" and sizes[0] > _ANGLE:
            raise ValueError(f"the operand of {step} may be larger than {_ANGLE}")
        ends = list(self._ends(step, rule, ranges, sizes))
        integers = self.language.integers
        if not max(map(abs, ends)) <= (_INTEGER_VALUES if integers else _FLOAT_VALUES):
            raise ValueError(f"{step} may overflow")
        # An unsigned value may wrap to any other.
        ends += [-INTEGER_INPUTS, INTEGER_INPUTS] * integers
        return min(ends), max(ends)

    def _ends(
        self, step: Step, rule: Rule, ranges: Sequence[Range], sizes: Sequence[float]
    ) -> Iterator[float]:
        if rule.values == "unit":
            yield from (-1, 1)
        elif rule.values == "same":
            yield from (end for one in ranges for end in one)
            yield from [0] * (step.name == "pad")
        elif rule.values != "function":
            first = self.values[str(step.arguments[0])]
            length = first.shape[int(step.arguments[1]) if rule.values == "sum" else -1]
            low, high = ranges[0] if rule.values == "sum" else (-math.prod(sizes), math.prod(sizes))
            yield from (low, high, low * length, high * length)
        elif self.language.integers:
            most = math.prod(sizes) if step.name == "multiply" else 2 * max(sizes) + 1
            yield from (-most, most)
        else:
            # Each of these functions is monotonic on either side of zero.
            corners = ((low, high, min(max(0, low), high)) for low, high in ranges)
            with np.errstate(over="ignore"):
                yield from (float(rule.function(*one)) for one in product(*corners))


def faults(language: Language, x: Shape, y: Shape, *, source: str) -> Iterator[str]:
    """Why a graph is invalid on inputs of these shapes, if it is."""
    try:
        graph = Graph.parse(source)
        if x != y or len(x) != 2 or min(x) < 1 or math.prod(x) > _MOST_ELEMENTS:
            raise ValueError("the inputs must be two matrices of one shape, of 1 to 2^22 elements")
        analysis = Analysis(language, x)
        for step in graph.steps:
            analysis.take(step)
        if len(graph.results) != 2 or (language.writes == "x" and graph.results[1] != "x"):
            raise ValueError("a graph has two results and, if it writes to x, x is the second")
        widened = {step.result for step in graph.steps if step.name == "widen"}
        if language.integers and not widened.issuperset(graph.results):
            raise ValueError("the results of a graph of integers must come from `widen`")
    except ValueError as error:
        yield str(error)
