"""Count the planted precision faults that `quick` catches, and those that `assert_close` does.

    python benchmarks/precision/run.py [FILTER] [--held-aside] [--seed N]

It exits with 1 if a twin fails, or if `quick` misses over 5% or one that `assert_close` catches.
"""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from baseline import outcomes
from bound import add_torch_option, bench, summary
from faults import FAULTS, Fault

from opgate.results.record import Record

_GOAL = 0.95


def first_failures(faults: Sequence[Fault], seed: int) -> dict[str, Record]:
    """By the name of the fault or twin. A twin runs on all of its cases."""
    twins = {one.twin.name: one.twin for one in faults}
    failures, finished = {}, set()
    with bench([*(one.bound for one in faults), *twins.values()]) as running:
        for record in running.records(seed, finished):
            # A kernel that raises, or a judge that does, has caught nothing.
            if record.status == "error":
                raise RuntimeError(f"{record.call}: {summary(record)}")
            if record.bad:
                failures.setdefault(record.call, record)
                finished.update({record.call} - twins.keys())
    return failures


def by_assert_close(faults: Sequence[Fault], torch: Path) -> tuple[set[str], set[str]]:
    """The faults that it fails on a shape where it passes the twin, and the twins that it fails."""
    caught, alarms = set(), set()
    for fault, own, twin in outcomes(faults, torch):
        if not twin.close:
            alarms.add(fault.twin.name)
        elif not own.close:
            caught.add(fault.name)
    return caught, alarms


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--held-aside", action="store_true", help="run that third instead")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick-only", action="store_true", help="needs no PyTorch")
    add_torch_option(parser)
    return parser.parse_args()


def main() -> int:
    args = _arguments()
    faults = [one for one in FAULTS if one.held_aside == args.held_aside]
    if not (faults := [one for one in faults if re.search(args.filter, one.name)]):
        sys.exit(f"no fault's name matches {args.filter}")
    if not (args.quick_only or args.torch.exists()):
        sys.exit(f"{args.torch} does not exist; give --torch or --quick-only")
    close, alarms = (set(), set()) if args.quick_only else by_assert_close(faults, args.torch)
    failures = first_failures(faults, args.seed)
    names, twins = sorted(one.name for one in faults), {one.twin.name for one in faults}
    caught, failed = failures.keys() - twins, failures.keys() & twins

    print(f"{'fault':<58}{'quick':<8}assert_close")
    for name in names:
        quick = "caught" if name in caught else "MISSED"
        other = "-" if args.quick_only else "caught" if name in close else "missed"
        why = summary(failures[name]) if name in caught else ""
        print(f"{name:<58}{quick:<8}{other:<8}{why}".rstrip())
    for name in sorted(failed):
        print(f"FALSE ALARM {name}: {summary(failures[name])}")
    print(
        f"\nquick: caught {len(caught)} of {len(names)}, failed {len(failed)} of {len(twins)} twins"
    )
    if not args.quick_only:
        print(f"assert_close: caught {len(close)}, failed {len(alarms)} twins on some shape")
        print(f"only assert_close caught {len(close - caught)}")
    return int(bool(failed or close - caught or len(caught) < _GOAL * len(names)))


if __name__ == "__main__":
    sys.exit(main())
