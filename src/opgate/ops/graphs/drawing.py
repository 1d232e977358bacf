"""Drawing a graph from a number, and making one simpler."""

import random
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from opgate.api import Graph, Step
from opgate.ops.graphs.steps import FLOAT_STEPS
from opgate.ops.graphs.validity import CHOICES, CLEAR_OF_ZERO, Analysis, Language

Item = TypeVar("Item")

_SHAPE = (11, 29)  # whose lengths match only where they would in any shape
_NAMES = "abcdefghijklmnopqrstuvw"
_KINDS = ("function",) * 3 + ("arithmetic",) * 4 + ("reduction",) * 3 + ("view", "copy") * 2
_VIEWS = {name for name, rule in FLOAT_STEPS.items() if rule.kind == "view"}
_COPIES = ("copy", "flip", "roll", "take_rows")
_WRITTEN_VIEWS = ("rows", "columns", "transpose", "row")
_SHORTEST, _LONGEST, _TRIES = 2, 7, 200


class _Drawing:
    def __init__(self, language: Language, number: int) -> None:
        # Only `random` is promised to give the same numbers in every version of Python.
        self.chance = random.Random(f"{language.name} {number}").random
        self.language, self.analysis = language, Analysis(language, _SHAPE)
        self.names, self.latest = ["y", "x"], "x"

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self.chance() * len(items))]

    def add(self, name: str, *arguments: Any) -> str:
        result = _NAMES[len(self.names) - 2]
        writes = self.language.rules[name].kind == "write"
        self.analysis.take(Step(None if writes else result, name, arguments))
        # What was written to is read next, by the name of all of its memory.
        self.latest = self.analysis.owner(arguments[0]) if writes else result
        self.names += [result] * (not writes)
        return self.latest

    def argument(self, letter: str, follows: bool) -> Any:
        if letter not in "to":
            return self.pick(CHOICES[letter])
        if follows:
            return self.latest
        language, latest = self.language, self.latest
        if letter == "o" and self.chance() < language.constant_share:
            return self.pick(language.constants)
        if not language.integers and self.chance() < language.constant_share / 3:
            made, self.latest = self.add("full_like", latest, self.pick(language.constants)), latest
            return made
        return self.pick(self.names)

    def step(self, kind: str) -> None:
        rules = self.language.rules
        name = self.pick(
            [name for name, rule in rules.items() if rule.kind == kind and name != "full_like"]
        )
        letters, place = rules[name].arguments, rules[name].positive
        tensors = [n for n, letter in enumerate(letters) if letter in "to"]
        following = self.pick(tensors[kind == "write" :])
        if self.chance() < 0.15:
            self.latest = self.pick(self.names)  # a new branch
        arguments = [self.argument(letter, n == following) for n, letter in enumerate(letters)]
        if kind == "write":
            return self.write(name, arguments)
        if place is not None and self.analysis.range(arguments[place])[0] < CLEAR_OF_ZERO:
            arguments[place] = self.add("add", self.add("abs", arguments[place]), 0.5)
        self.add(name, *arguments)

    def write(self, name: str, arguments: list[Any]) -> None:
        """Compilers go wrong where they drop a copy, so a write often has one of its target."""
        owner, able = self.analysis.owner, self.analysis.writable
        targets = [one for one in self.names if owner(one) in able]
        arguments[0] = self.pick(targets or [self.add("copy", self.pick(self.names))])
        copy = self.moved(_COPIES, arguments[0])[0] if self.chance() < 0.6 else None
        if copy and self.chance() < 0.5:
            arguments[1], copy = copy, None
        if self.chance() < 0.4:
            tensors = 1 + isinstance(arguments[1], str)
            arguments[:tensors] = self.moved(_WRITTEN_VIEWS, *arguments[:tensors])
        written = self.add(name, *arguments)
        if copy:
            self.add(self.pick(["subtract", "maximum", "add"]), written, copy)

    def moved(self, names: Sequence[str], *tensors: str) -> list[str]:
        """One of these steps, taken alike on each tensor."""
        letters = self.language.rules[name := self.pick(names)].arguments[1:]
        rest = [self.argument(letter, False) for letter in letters]
        return [self.add(name, one, *rest) for one in tensors]

    def go_back(self, count: int, latest: str) -> None:
        """Drop the steps that prepared for one that turned out to be invalid."""
        steps, self.latest = self.analysis.steps, latest
        if len(steps) > count:
            self.analysis = Analysis(self.language, _SHAPE)
            for step in steps[:count]:
                self.analysis.take(step)
            self.names = ["y", "x", *(step.result for step in steps[:count] if step.result)]

    def graph(self) -> Graph:
        writing = self.language.writes != "none"
        kinds = (*_KINDS, *["write"] * 9 * writing)
        kinds += ("arithmetic",) * 10 * (self.language.constant_share > 0.5)
        left = _SHORTEST + writing + int(self.chance() * (_LONGEST - _SHORTEST + 1))
        for _ in range(_TRIES):
            lacking = writing and all(step.result for step in self.analysis.steps)
            if (left <= 0 and not lacking) or len(self.names) > len(_NAMES) - 7:
                break
            before = len(self.analysis.steps), self.latest
            try:
                self.step("write" if left <= 0 else self.pick(kinds))
                left -= 1
            except ValueError:
                self.go_back(*before)
        others = [one for one in self.names[2:] if one != self.latest] or ["y"]
        used = {one for step in self.analysis.steps for one in step.arguments}
        others = [one for one in others if one not in used] or others
        results = [self.latest, "x" if self.language.writes == "x" else self.pick(others)]
        if results[0] == results[1]:
            results[0] = self.add("add", "x", "y")
        if self.language.integers:
            results = [self.add("widen", one) for one in results]
        return pruned(Graph(tuple(self.analysis.steps), tuple(results)))


@cache
def drawn(language: Language, number: int) -> str:
    return str(_Drawing(language, number).graph())


def pruned(graph: Graph) -> Graph:
    """Without the steps whose results nothing uses, and the writes that nothing reads."""
    owners: dict[object, object] = {}
    for step in graph.steps:
        if step.name in _VIEWS:
            owners[step.result] = owners.get(step.arguments[0], step.arguments[0])
    used, kept = set[object](graph.results), []
    for step in reversed(graph.steps):
        written = None if step.result else owners.get(step.arguments[0], step.arguments[0])
        if step.result in used or written in {owners.get(one, one) for one in used}:
            used.update(step.arguments)
            kept.append(step)
    return Graph(tuple(reversed(kept)), graph.results)


def simpler(source: str) -> Iterator[str]:
    """Graphs of fewer steps, the shortest first. Some may be invalid."""
    graph, found = Graph.parse(source), list[Graph]()
    for place, step in enumerate(graph.steps):
        rest = graph.steps[:place] + graph.steps[place + 1 :]
        if not step.result:
            found.append(Graph(rest, graph.results))
            continue
        found += [Graph(graph.steps, (step.result, one)) for one in (step.result, "x")]
        for other in (*(one for one in step.arguments if isinstance(one, str)), "x", "y"):
            found.append(_renamed(Graph(rest, graph.results), {step.result: other}))
    shorter = (one for one in map(pruned, found) if 0 < len(one.steps) < len(graph.steps))
    yield from dict.fromkeys(map(str, sorted(shorter, key=lambda one: len(one.steps))))


def _renamed(graph: Graph, names: dict[Any, str]) -> Graph:
    steps = (
        step._replace(arguments=tuple(names.get(one, one) for one in step.arguments))
        for step in graph.steps
    )
    return Graph(tuple(steps), tuple(names.get(one, one) for one in graph.results))
