"""Fuzzing a target's operators in turn, within the run's limits."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence

from hypothesis.configuration import set_hypothesis_home_dir

from opgate.fuzz.cases import cases
from opgate.fuzz.findings import findings
from opgate.fuzz.programs import can_follow, can_start, programs
from opgate.fuzz.search import FEWEST_VALID, Search
from opgate.fuzz.space import Space
from opgate.results.finding import Finding
from opgate.results.record import Record
from opgate.spec.program import Program
from opgate.verify.chain import Chain
from opgate.verify.recording import our_fault
from opgate.worker.session import Session

_PROGRAMS = 1 / 8  # beside an operator's cases, as a share of them and of its time


def search_each(
    session: Session, ops: Sequence[str], seconds: float | None
) -> Iterator[tuple[str, list[Record]]]:
    """Each operator's records. They share `seconds` evenly, and shrinking is not counted."""
    plan, target = session.plan, session.target
    set_hypothesis_home_dir(session.layout.work / "hypothesis")
    selected = (name for name in plan.ops_for(target) if can_follow(target.operator(name)))
    pool = {name: Space(plan, target, name) for name in selected}
    left = seconds or math.inf
    for place, name in enumerate(ops):
        chain, start = Chain(session), time.monotonic()
        chain.runner(name).call_modes.take_turns()
        space, search = Space(plan, target, name), Search(f"{plan.seed} {name}", chain.run)
        try:
            records = _explore(search, space, pool, chain, left / (len(ops) - place))
            left -= time.monotonic() - start
            records += findings(search, space, chain)
        except Exception as error:
            records = [_whole_operator(chain, space, our_fault(error))]
            records += [one for one in search.searched if one.bad][:1]
        yield name, records + [one for one in search.searched if not one.bad]


def _explore(
    search: Search, space: Space, pool: Mapping[str, Space], chain: Chain, seconds: float
) -> list[Record]:
    """Run the examples. Returns the error, if too few were valid."""
    plan, start = chain.session.plan, time.monotonic()
    if not space.variables and plan.dtypes:
        return [_whole_operator(chain, space, Finding("skipped", "not bound for these dtypes"))]
    wanted, valid = plan.fuzzing.examples, 0
    if space.variables and space.ranks:
        singly = cases(space, plan.seed).map(lambda case: Program((case,)))
        valid = search.explore(singly, "cases", wanted, start + seconds * (1 - _PROGRAMS))
        if valid < (fewest := min(wanted or FEWEST_VALID, FEWEST_VALID)) and not search.hung:
            aligned = cases(space.of_whole_vectors(), plan.seed).map(lambda case: Program((case,)))
            valid += search.explore(aligned, "vectors", fewest - valid, start + seconds)
    if valid and pool and can_start(space):
        count = wanted and math.ceil(wanted * _PROGRAMS)
        search.explore(programs(space, pool, plan.seed), "programs", count, start + seconds)
    if valid >= (needed := min(wanted or FEWEST_VALID, FEWEST_VALID)) or search.hung:
        return []
    why = [f"most were refused: {reason}" for reason, _ in search.refusals.most_common(1)]
    why += [f"it has no call of rank {plan.fuzzing.rank} or less"] * (not space.ranks)
    text = "; ".join([f"only {valid} valid examples ran, and {needed} are needed", *why])
    return [_whole_operator(chain, space, Finding("error", text, "unrecorded"))]


def _whole_operator(chain: Chain, space: Space, finding: Finding) -> Record:
    runner = chain.runner(space.op.name)
    return runner.recorder.record(runner.call_modes[0], f"{space.op.name}[*]", None, finding)
