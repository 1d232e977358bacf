"""Look for false alarms: run the `quick` tier of unbroken libraries at many seeds.

    python benchmarks/detection/seeds.py FIRST LAST [FILTER] [--targets A,B] [--elements LOW HIGH]

The targets share each case's inputs and reference, which two runs of `report` do not.
"""

import argparse
import math
import re
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

from opgate.cases import matrix
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.report.terminal import describe
from opgate.stages import prepare
from opgate.verify.runner import Runner
from opgate.worker.session import Session

_BATCH = 64


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for case ids")
    parser.add_argument("--targets", default="native,native-clang", help="of one library")
    sizes = {"type": int, "nargs": 2, "default": (0, math.inf), "metavar": ("LOW", "HIGH")}
    parser.add_argument("--elements", help="of a case's largest shape", **sizes)
    args, plan, alarms = parser.parse_args(), load(Sources()), 0
    targets = [prepare.ready(plan, name, print) for name in args.targets.split(",")]

    def wanted(case) -> bool:
        (low, high), size = args.elements, max(map(math.prod, case.shapes), default=1)
        return low <= size <= high and bool(re.search(args.filter, case.id))

    cases = {
        op: list(filter(wanted, matrix.cases(targets[0].operator(op), targets[0].matrices[op])))
        for op in plan.ops_for(targets[0])
    }
    if not (ops := [op for op in cases if cases[op]]):
        parser.error("no case is left")
    for seed in range(args.first, args.last + 1):
        totals = Counter()
        with ExitStack() as stack:
            sessions = [stack.enter_context(Session(replace(plan, seed=seed), t)) for t in targets]
            for op in ops:
                for record in _records([Runner(session, op) for session in sessions], cases[op]):
                    totals[f"{record.target} {record.status}"] += 1
                    if record.bad:
                        alarms += 1
                        print(describe(record, ["--config", f"seed={seed}"]))
        print(f"seed {seed}: {dict(totals)}", flush=True)
    return int(alarms > 0)


def _records(runners: list[Runner], cases: list):
    bound, shared_data = [case for case in cases if runners[0].call_modes.of(case)], {}
    make = runners[0].data_of
    for runner in runners:
        runner.call_modes.thin(cases)
        runner.data_of = lambda case: shared_data[case.id]
    for start in range(0, len(bound), _BATCH):
        shared_data = {case.id: make(case) for case in bound[start : start + _BATCH]}
        for runner in runners:
            yield from runner.run(bound[start : start + _BATCH])


if __name__ == "__main__":
    sys.exit(main())
