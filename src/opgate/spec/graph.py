"""The text of a graph: `a=exp(x);b=sum(a,0,True);add_to(a,b);a,b`.

Each step names its result, unless it writes in place. The last item lists the results. Arguments
are earlier names or numbers, so that nothing else can reach the code that is made of a graph.
"""

import math
import re
from typing import NamedTuple

MAX_STEPS = 32
INPUTS = ("x", "y")

Argument = str | float

_STEP = re.compile(r"(?:([a-z]\d*)=)?([a-z]\w+)\(([^()]*)\)", re.ASCII)
_WORDS = {"True": True, "False": False, "nan": math.nan}


class Step(NamedTuple):
    result: str | None
    name: str
    arguments: tuple[Argument, ...]

    def __str__(self) -> str:
        text = f"{self.name}({','.join(map(str, self.arguments))})"
        return f"{self.result}={text}" if self.result else text


class Graph(NamedTuple):
    steps: tuple[Step, ...]
    results: tuple[str, ...]

    def __str__(self) -> str:
        return ";".join([*map(str, self.steps), ",".join(self.results)])

    @classmethod
    def parse(cls, text: str) -> "Graph":
        """Raises ValueError for what is no graph."""
        *items, last = "".join(str(text).split()).split(";")
        if len(items) > MAX_STEPS:
            raise ValueError(f"a graph has at most {MAX_STEPS} steps")
        known, steps = set(INPUTS), []
        for item in items:
            if not (match := _STEP.fullmatch(item)):
                raise ValueError(f"{item!r} should be a step, like a=add(x,y)")
            arguments = tuple(_argument(one, known) for one in match[3].split(","))
            if match[1] in known:
                raise ValueError(f"{match[1]} is given a value twice")
            known.update(filter(None, [match[1]]))
            steps.append(Step(match[1], match[2], arguments))
        if not known.issuperset(results := last.split(",")):
            raise ValueError(f"{last!r} should name the results, like a,b")
        return cls(tuple(steps), tuple(results))


def _argument(text: str, known: set[str]) -> Argument:
    if text in known or text in _WORDS:
        return _WORDS.get(text, text)
    if not re.fullmatch(r"-?\d{1,9}(\.\d{1,17})?", text, re.ASCII):
        raise ValueError(f"{text!r} is neither a number nor the name of an earlier value")
    return float(text) if "." in text else int(text)
