"""Running a graph's steps, on tensors that cannot be written to, so that gradients pass."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from opgate.api import Array, Graph, Step, Tensor, rearranged
from opgate.ops.graphs.steps import Rule


class View(NamedTuple):
    owner: str  # the value whose memory it lies in
    places: Array  # of its elements, in that value when flattened


class Values:
    """A write gives the owner of the memory a new tensor, which all its views then read."""

    def __init__(self, rules: Mapping[str, Rule], **inputs: Tensor) -> None:
        self.rules, self.owned, self.views = rules, inputs, dict[str, View]()

    def __getitem__(self, name: str) -> Tensor:
        if name in self.owned:
            return self.owned[name]
        owner, places = self.views[name]
        return np.ravel(self.owned[owner])[places]

    def view(self, name: str) -> View:
        if name in self.views:
            return self.views[name]
        return View(name, np.arange(self[name].size).reshape(self[name].shape))

    def take(self, step: Step) -> None:
        rule, first = self.rules[step.name], str(step.arguments[0])
        arguments: list[Any] = [self[a] if isinstance(a, str) else a for a in step.arguments]
        if rule.kind == "view":
            owner, places = self.view(first)
            self.views[str(step.result)] = View(owner, rule.function(places, *arguments[1:]))
        elif step.result:
            self.owned[step.result] = rule.function(*arguments)
        else:
            owner, places = self.view(first)

            def put(old: Array, new: Array) -> Array:
                written = old.copy()
                written.reshape(-1)[places] = new
                return written

            self.owned[owner] = rearranged(put, self.owned[owner], rule.function(*arguments))


def results(source: str, rules: Mapping[str, Rule], x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    graph, values = Graph.parse(source), Values(rules, x=x, y=y)
    for step in graph.steps:
        values.take(step)
    return tuple(values[name] for name in graph.results)
