"""Measure how many faults each check catches. docs/measurements.md has the method and the figures.

    python benchmarks/detection/run.py detection.jsonl --skip 228

Outcomes are added to the file, so a run can be continued. It needs Linux and g++.
"""

import argparse
import json
import re
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import yaml
from mutants import Mutant, in_order
from suites import Baseline, Quick, fuzzing
from workshop import Workshop

from opgate.config.load import load
from opgate.config.plan import Plan, Sources
from opgate.config.schema import Tuning
from opgate.stages import prepare
from opgate.worker.session import Session

LABELS = Path(__file__).with_name("survivors.yaml")
# A mutant's fuzzing budget, shared by the operators that it can reach.
FUZZ_EXAMPLES = 2000
_TIMEOUT, _MEMORY = 10, 4 << 30


class Bench:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.folder, self.target = plan, folder, prepare.ready(plan, "native", print)
        self._own, self._one_search = threading.local(), threading.Lock()
        with self._session(Workshop(self.target.library.folder, folder / "clean")) as clean:
            self.baseline, self.quick = Baseline(clean), Quick(clean)

    def _session(self, workshop: Workshop) -> Session:
        tuning = Tuning(env={"LD_PRELOAD": str(workshop.library)})
        limited = ["prlimit", f"--as={_MEMORY}"]
        return Session(
            self.plan, replace(self.target, tuning=tuning, launcher=limited, timeout=_TIMEOUT)
        )

    def outcome(self, mutant: Mutant, fuzz: bool) -> dict:
        if not hasattr(self._own, "workshop"):
            folder = self.folder / threading.current_thread().name
            self._own.workshop = Workshop(self.target.library.folder, folder)
        workshop, found = self._own.workshop, {"id": mutant.id, "kind": mutant.kind}
        if not workshop.build(mutant):
            return found | {"compiles": False}
        functions, bindings = workshop.reached_by(mutant), self.target.library.bindings
        ops = [
            op
            for op in self.plan.ops_for(self.target)
            for code in [" ".join(body for one in bindings[op] for body in one.bodies.values())]
            if functions & set(re.findall(r"opn_\w+", code))
        ]
        for name, check in (("baseline", self.baseline), ("quick", self.quick)):
            with self._session(workshop) as session:
                found[name] = check(session, ops)
        if fuzz and not found["quick"]:
            with self._one_search, self._session(workshop) as session:
                found["fuzz"] = fuzzing(session, ops, max(FUZZ_EXAMPLES // len(ops), 10))
        return found | {"compiles": True}


def summary(outcomes: list[dict]) -> None:
    labels = yaml.safe_load(LABELS.read_bytes())
    mutants = [one for one in outcomes if one["compiles"]]
    survivors = [one for one in mutants if not one["quick"]]
    for one in survivors:
        label = "equivalent" if one["id"] in labels["equivalent"] else "NOT EQUIVALENT"
        label = label if one["id"] in {**labels["equivalent"], **labels["missed"]} else "UNLABELLED"
        print(
            f"{label}: {one['id']}",
            *(f"\n  {k}: {one[k]}" for k in ("baseline", "fuzz") if one.get(k)),
        )
    real = [one for one in mutants if one["quick"] or one["id"] not in labels["equivalent"]]
    print(f"{len(outcomes)} drawn, {len(mutants)} compile, {len(real)} are not equivalent")
    print("by kind:", dict(Counter(one["kind"] for one in mutants)))
    print("by file:", dict(Counter(one["id"].partition(":")[0] for one in mutants)))
    for name, keys in (
        ("baseline", ["baseline"]),
        ("quick", ["quick"]),
        ("quick + fuzz", ["quick", "fuzz"]),
    ):
        raw, killed = (sum(any(map(one.get, keys)) for one in group) for group in (mutants, real))
        print(f"{name}: {raw} of all ({raw / len(mutants):.1%}),", end=" ")
        print(f"{killed} of those not equivalent ({killed / len(real):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outcomes", type=Path)
    parser.add_argument("--count", type=int, default=200, help="mutants that compile")
    parser.add_argument("--skip", type=int, default=0, help="mutants that earlier samples drew")
    parser.add_argument("--seed", type=int, default=0, help="of the mutants' order")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--no-fuzz", dest="fuzz", action="store_false")
    asked = parser.parse_args()

    plan = load(Sources(overrides={"only": "native"}))
    order = in_order(plan.targets["native"].library.folder / "src", asked.seed)[asked.skip :]
    asked.outcomes.touch()
    done = {one["id"]: one for one in map(json.loads, asked.outcomes.read_text().splitlines())}
    sample: list[Mutant] = []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(asked.jobs) as pool:
        bench = None
        while order[len(sample) :] and (
            lacking := asked.count - sum(done[one.id]["compiles"] for one in sample)
        ):
            sample += (drawn := order[len(sample) :][:lacking])
            if new := [one for one in drawn if one.id not in done]:
                bench = bench or Bench(plan, Path(folder))
                for outcome in pool.map(bench.outcome, new, [asked.fuzz] * len(new)):
                    done[outcome["id"]] = outcome
                    with asked.outcomes.open("a") as file:
                        print(json.dumps(outcome), file=file)
    summary([done[one.id] for one in sample])


if __name__ == "__main__":
    main()
