"""Check that every fault is real, without opgate: python benchmarks/precision/reality.py

On some reasonable input, a fault's RMS error against float64 must be 1.5 times its twin's.
"""

import argparse
import sys

import numpy as np
from baseline import outcomes, randn
from bound import add_torch_option
from faults import FAULTS

_RATIO = 1.5


def _first_input(scale, mean=0.0):
    def draw(rng, shape, place):
        values = randn(rng, shape, place)
        return values if place else values * scale + mean

    return draw


def _trend(rng, shape, place):
    """The first input rises along its rows, so its partial sums are far larger than its total."""
    return randn(rng, shape, place) + (1 if place else np.linspace(-30, 30, shape[-1]))


def _halves(rng, shape, place):
    return np.round(np.clip(randn(rng, shape, place), -1, 1) * 2) / 2


DRAWS = (
    *(randn, _halves, _trend),
    *(_first_input(scale) for scale in (0.003, 4, 100)),
    *(_first_input(1, mean) for mean in (30, -120, 1000)),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_torch_option(parser)
    torch, left = parser.parse_args().torch, FAULTS
    for draw in DRAWS:
        real = {
            fault.name
            for fault, own, twin in outcomes(left, torch, [draw])
            if any(a > _RATIO * b for a, b in zip(own.errors, twin.errors, strict=True))
        }
        left = [fault for fault in left if fault.name not in real]
    for fault in left:
        print(f"{fault.name} is no worse than its twin")
    print(f"{len(FAULTS) - len(left)} of {len(FAULTS)} faults are real")
    return int(bool(left))


if __name__ == "__main__":
    sys.exit(main())
