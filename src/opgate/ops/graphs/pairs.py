"""Graphs that put two steps side by side, for every pair that drawing at random seldom makes."""

from collections.abc import Iterator, Mapping
from itertools import cycle, product

from opgate.ops.graphs.steps import INTEGER_STEPS, WRITES, Rule

_WRAPPING = ("negative", "invert", "add", "subtract", "multiply")
_READINGS = ("flip(x,0)", "roll(x,1,-1)", "take_rows(x,1)", "copy(x)", "flip(x,-1)")
_OTHER_ARGUMENTS = {"t": "y", "o": "y", "d": "3", "n": "1", "s": "1"}


def _step(rules: Mapping[str, Rule], name: str, *first: str) -> str:
    rest = (_OTHER_ARGUMENTS[letter] for letter in rules[name].arguments[len(first) :])
    return f"{name}({','.join([*first, *rest])})"


def of_writes() -> Iterator[str]:
    """Each write to x, and then each other. The second reads what the first wrote, elsewhere."""
    for (first, second), reading in zip(product(WRITES, repeat=2), cycle(_READINGS)):
        steps = _step(WRITES, first, "x"), f"a={reading}", _step(WRITES, second, "x", "a")
        yield ";".join([*steps, "b=add(x,y)", "b,x"])


def of_wraps() -> Iterator[str]:
    """Each elementwise step, and then each that can wrap. C computes both in `int`, so a wrap that
    is left out shows only where the value is widened: by itself, or in a sum.
    """
    elementwise = ("function", "arithmetic")
    for first, rule in INTEGER_STEPS.items():
        if rule.kind in elementwise and first != "widen":
            steps = [f"a={_step(INTEGER_STEPS, first, 'x')}", "c0=widen(a)", "d0=sum(a,-1,True)"]
            for n, second in enumerate(_WRAPPING, 1):
                steps += [f"b{n}={_step(INTEGER_STEPS, second, 'a')}"]
                steps += [f"w{n}=widen(b{n})", f"c{n}=add(c{n - 1},w{n})"]
                steps += [f"s{n}=sum(b{n},-1,True)", f"d{n}=add(d{n - 1},s{n})"]
            yield ";".join([*steps, f"e=widen(c{n})", f"f=widen(d{n})", "e,f"])
