"""A record for everything that is planned for one operator on one target."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from opgate.cases import compiled
from opgate.checks.check import CallMode
from opgate.checks.judge import of_death
from opgate.data import forms
from opgate.errors import UserError
from opgate.library.model import Binding, KnownIssue
from opgate.oracle.cache import ReferenceCache
from opgate.render.cases import cases_for
from opgate.results.finding import Finding
from opgate.results.record import Record
from opgate.spec.case import Case
from opgate.verify.chain import Chain
from opgate.verify.recording import named
from opgate.verify.runner import Runner
from opgate.worker.session import Session

_LIMITS_NAMED = 3


def records(session: Session, op: str, cache: ReferenceCache) -> list[Record]:
    """Run the rendered cases, the witnesses and the regression cases."""
    plan, runner = session.plan, Runner(session, op, cache=cache)
    try:
        cases = _cases(session, op)
    except UserError as error:
        finding = Finding("error", str(error), "judge")
        return [
            runner.recorder.record(call_mode, f"{op}[*]", None, finding)
            for call_mode in runner.call_modes
        ]
    if session.budget:
        session.budget.begin(op)
    found = list(_run(runner, cases))
    if death := session.late_death():
        finding = of_death(death)
        finding.message += " after its last answer"
        found.append(runner.recorder.record(runner.call_modes[0], f"{op}[*]", None, finding))
    if session.budget:
        session.budget.end(op)
    # A narrowed run may leave nothing of an operator that a whole one checks.
    if not plan.dtypes and plan.tier != "large" and (idle := _all_skipped(found)):
        found.append(runner.recorder.record(runner.call_modes[0], f"{op}[*]", None, idle))
    return found


def expect(session: Session, op: str, cache: ReferenceCache) -> None:
    """Make the references of the rendered cases, and call nothing."""
    with suppress(UserError):  # which `records` will report
        runner, cases = Runner(session, op, cache=cache), _cases(session, op)
        runner.call_modes.thin(cases)
        runner.expect(cases)


def _cases(session: Session, op: str) -> list[Case]:
    plan = session.plan
    return [one for one in cases_for(plan, session.target, op) if plan.selects(one.dtypes)]


def _run(runner: Runner, cases: Sequence[Case]) -> Iterator[Record]:
    session, plan = runner.session, runner.session.plan
    small = plan.tier != "large"
    witnesses = [one for one in runner.issues if small and plan.selects(one.witness.variables)]
    items: list[Case | KnownIssue] = [one for one in witnesses if not one.witness.earlier]
    items += cases
    runner.call_modes.thin(cases)
    made = {record.key: record for record in runner.run(items)}
    # Whatever was planned has a record, in the order of the plan.
    lost = Finding("error", "planned, but no outcome was recorded", "unrecorded")
    for item in items:
        name, grad = named(item)
        for call_mode in runner.call_modes.of(item):
            yield made.get((*call_mode.key, name)) or runner.recorder.record(
                call_mode, name, grad, lost
            )
    yield from _unbound(runner, cases)
    chain = Chain(session)
    for issue in (one for one in witnesses if one.witness.earlier):
        yield from chain.witness(issue)
    for regression in session.target.library.regressions:
        if (
            small
            and regression.op == runner.op.name
            and plan.selects(regression.program.steps[-1].dtypes)
        ):
            yield from chain.regression(regression)


def _all_skipped(found: Sequence[Record]) -> Finding | None:
    """A witness or a regression case is no check of an operator."""
    own = [one for one in found if not one.has_literal_inputs]
    if not own or any(one.status != "skipped" or one.kind == "blunt" for one in own):
        return None
    # Where a call's own cases were taken, the dtypes that it is not bound for are beside the point.
    called = [one for one in own if not one.case.endswith("*]")]
    absent = [one for one in called if one.kind == "absent"]
    # A call that cannot be compiled would have taken some, so the limits are not to blame.
    if absent and (len(absent) == len(called) or absent[0].mode in compiled.MODES):
        return None
    limits = Counter[str]()
    for record in called or own:
        limits[record.message.strip().partition("\n")[0]] += record.covers
    told = "; ".join(f"{text} ({count:,})" for text, count in limits.most_common(_LIMITS_NAMED))
    text = f"it is bound, but no case ran. These took them: {told}"
    remedy = "Loosen the limit, add shapes that fit to `matrix`, or narrow the target's `ops`"
    return Finding("error", f"{text}\n{remedy}", "all_skipped")


def _unbound(runner: Runner, cases: Sequence[Case]) -> Iterable[Record]:
    """One record for each dtype that a call is not bound for, and each kind of case."""
    for binding, mode in runner.call_modes.first_modes:
        left = (c for c in cases if not binding.takes(c.dtypes, c.grad, c.view, c.form))
        for (name, reason), count in Counter(_lacking(binding, case) for case in left).items():
            case, grad = f"{binding.op}[{name},*]", "write" if name == "gradient" else None
            record = runner.recorder.record(
                CallMode(binding, mode), case, grad, Finding("skipped", reason)
            )
            record.covers = count
            yield record


def _lacking(binding: Binding, case: Case) -> tuple[str, str]:
    if case.dtypes not in binding.bodies:
        name = "+".join(case.dtypes)
        return name, binding.entry.dtypes_reason or f"not bound for {name}"
    if case.grad and not binding.entry.gradients:
        return "gradient", "no backward pass is bound"
    if case.form:
        return f"form={(word := forms.promise(case.form))}", f"not bound for `{word}`"
    if case.view in binding.entry.views:
        return "gradient_views", "not bound for gradients of views"
    return f"view={case.view}", f"not bound for the view {case.view}"
