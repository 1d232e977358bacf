"""Gathering the results of a plan into one run, and accounting for any that are missing."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from opgate import __version__, hiding
from opgate.build.receipt import Receipt
from opgate.collect.coverage import coverage
from opgate.collect.origin import origin
from opgate.config import secrets
from opgate.config.layout import Layout
from opgate.config.plan import Plan, Target
from opgate.results.record import Kind, Record
from opgate.results.records import Pair
from opgate.results.run import BuildResult, IssueResult, Run, TargetResult
from opgate.verify import probe

_SEE_MESSAGES = "see the messages of the run"
_WORST_FIRST = ("error", "not_run", "built")


# Gives the records of an operator on a target that could run, or None if they are missing.
Reader = Callable[[Target, Receipt, str], Pair | None]


def gather(
    plan: Plan,
    verified: Mapping[str, Sequence[str]],
    read: Reader,
    losses: Mapping[str, str] | None = None,
) -> Run:
    """By target: the operators that were run just now, and how any job of it ended early."""
    lost = losses or {}
    targets = [plan.targets[name] for name in plan.only]
    return Run(
        version=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        tier=plan.tier,
        seed=plan.seed,
        operators=plan.selected,
        targets=[
            _target(plan, one, verified.get(one.name, ()), read, lost.get(one.name, ""))
            for one in targets
        ],
        selection=list(plan.selection),
        replay_flags=replay_flags(plan),
        origin=origin(plan),
    )


def replay_flags(plan: Plan) -> list[str]:
    """What `opgate replay` needs to load this configuration again."""
    flags = [word for name in plan.sources.files for word in ("--configfile", name)]
    for key, value in secrets.concealed(plan.sources.unselected().overrides).items():
        flags += ["--config", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return flags


def _target(
    plan: Plan, target: Target, verified: Sequence[str], read: Reader, loss: str
) -> TargetResult:
    probed, ops = Receipt.read(Layout(plan.outdir).target(target.name)), plan.ops_for(target)
    facts = {name: hiding.scrub(text) for name, text in probed.facts.items() if name != "inventory"}
    result = TargetResult(
        name=target.name,
        library=target.library.name,
        device=target.device,
        required=target.required,
        state="ran" if probed.state == "built" else probed.state,
        reason=hiding.scrub(probed.reason),
        build=_build(plan, target),
        facts=facts | _tuning_facts(target),
        loaded=probed.loaded,
        packages=probed.packages,
        untraced=probed.reads.blind,
        definitions={op: target.library.definitions[op] for op in ops},
        unbound=[op for op in target.selected if op not in target.library.bindings],
        verified=[op for op in ops if op in verified],
    )
    found = result.records.pairs
    for op in ops:
        if result.state == "error":
            headline = result.reason.partition("\n")[0]
            found[op] = _errors(target, op, "not_built", f"not run: {headline}")
        elif result.state == "ran":
            lost = f"planned, but its job left no current result; {loss or _SEE_MESSAGES}"
            pair = read(target, probed, op) or _errors(target, op, "unrecorded", lost)
            if pair.census:
                found[op] = pair
            for binding in target.library.bindings[op]:
                result.declarations += binding.declarations()
    census = result.records.census
    result.issues = _issues(target, census)
    result.coverage = coverage(probed.facts.get("inventory", ""), target.library, census)
    return result


def _build(plan: Plan, target: Target) -> BuildResult | None:
    """The prerequisite that went wrong, or else the last one."""
    if not (made := probe.prerequisites(plan, target)):
        return None
    name, receipt = min(reversed(made), key=lambda one: _WORST_FIRST.index(one[1].state))
    facts = {key: value for _, one in made for key, value in one.facts.items()}
    return BuildResult(name, receipt.state, hiding.scrub(receipt.reason), facts, receipt.attempts)


def _tuning_facts(target: Target) -> dict[str, str]:
    """Variables go by name only, and options by their values where those are no secrets."""
    tuning = target.tuning
    options = (f"{name}={hiding.masked(name, value)}" for name, value in tuning.options.items())
    facts = {
        "variant": "" if target.variant == "default" else target.variant,
        "options": ", ".join(options),
        "environment": ", ".join(tuning.env),
        "tuned apart": ", ".join(target.per_op),
        "limited to": ", ".join(target.ops) if target.is_limited else "",
    }
    return {name: text for name, text in facts.items() if text}


def _errors(target: Target, op: str, kind: Kind, message: str) -> Pair:
    family, outcome = target.operator(op).family, (f"{op}[*]", target.operator(op).check)
    return Pair(
        [
            Record(target.name, op, family, binding.name, mode, *outcome, "error", message, kind)
            for binding in target.bindings(op)
            for mode in binding.entry.modes
        ]
    )


def _issues(target: Target, records: Sequence[Record]) -> list[IssueResult]:
    """The issues that apply to this target, which are those that its records name."""
    named = {name for record in records for name in record.issues}
    stale = {name for record in records if record.kind == "stale_issue" for name in record.issues}
    found = {issue.entry.id: issue for issue in target.library.issues if issue.entry.id in named}
    return [
        IssueResult(
            name,
            list(issue.entry.calls),
            ", ".join(issue.entry.kind),
            issue.condition,
            issue.entry.reason,
            issue.witness_text,
            name in stale,
            issue.cause,
            issue.entry.minor,
            issue.entry.arbitrary or "",
            issue.accepts_any_answer,
        )
        for name, issue in found.items()
    ]
