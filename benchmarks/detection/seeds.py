"""Look for false alarms: run the `quick` tier of the unbroken native library at many seeds.

    python benchmarks/detection/seeds.py FIRST LAST

The gcc and clang targets share each case's inputs and reference, which two runs of `report` do not.
"""

import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

from opgate import catalog
from opgate.catalog import matrix
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.pipeline import direct
from opgate.report.terminal import describe
from opgate.verify.runner import Runner
from opgate.verify.session import Session

TARGETS = ("native", "native-clang")
_BATCH = 64


def main() -> int:
    plan, alarms = load(Sources()), 0
    targets = [direct.ready(plan, name, print) for name in TARGETS]
    ops = plan.ops_for(targets[0])
    cases = {op: matrix.cases(catalog.operator(op), plan.matrices[op]) for op in ops}
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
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
    bound, subjects = [case for case in cases if runners[0].ways_for(case)], {}
    make = runners[0].subject
    for runner in runners:
        runner.subject = lambda case: subjects[case.id]
    for start in range(0, len(bound), _BATCH):
        subjects = {case.id: make(case) for case in bound[start : start + _BATCH]}
        for runner in runners:
            yield from runner.run(bound[start : start + _BATCH])


if __name__ == "__main__":
    sys.exit(main())
