"""`summary.json`: the verdict and the counts, for scripts."""

import json
from typing import Any

from opgate.collect.coverage import counts
from opgate.results.changes import TITLES, RunDiff, count
from opgate.results.records import flaky_in, totals_of
from opgate.results.run import Run, TargetResult
from opgate.results.unchecked import not_checked
from opgate.results.verdict import decide
from opgate.results.worth import REASONS, Share, worth

FORMAT = 1


def summarize(run: Run) -> dict[str, Any]:
    verdict = decide(run)
    targets = {target.name: _target(run, target) for target in run.targets}
    return {
        "format": FORMAT,
        "verdict": verdict.word,
        "reasons": verdict.reasons,
        "partial": bool(run.selection),
        "selection": run.selection,
        "version": run.version,
        "created": run.created,
        "tier": run.tier,
        "seed": run.seed,
        **run.search,
        "totals": totals_of(one for target in run.targets for one in target.records.census),
        "flaky": sum(target["flaky"] for target in targets.values()),
        "targets": targets,
        **({"changes": _changes(run.comparison)} if run.comparison else {}),
    }


def _changes(comparison: RunDiff) -> dict[str, int]:
    return {sort: count(comparison.of(sort)) for sort in TITLES}


def summary_json(run: Run) -> str:
    return json.dumps(summarize(run), indent=2) + "\n"


def _target(run: Run, target: TargetResult) -> dict[str, Any]:
    build, census = target.build, target.records.census
    found = worth(run, target)
    return {
        "state": target.state,
        "reason": target.reason,
        "totals": totals_of(census),
        "required": target.required,
        "flaky": flaky_in(census),
        "facts": target.facts,
        "loaded": target.loaded,
        "verified": target.verified,
        "unbound": target.unbound,
        "not_checked": not_checked(run, target),
        "checked": _share(found.checked) | {"by_check": found.by_check},
        "left_out": {reason: _share(found.total(reason)) for reason in REASONS},
        "known_issues": _known_issues(target),
        "untraced": target.untraced,
        "coverage": counts(target.coverage),
        "build": build and {**vars(build), "attempts": [vars(each) for each in build.attempts]},
    }


def _share(share: Share) -> dict[str, Any]:
    return {"cases": share.cases, "operators": len(share.operators)}


def _known_issues(target: TargetResult) -> dict[str, Any]:
    issues = target.issues
    return {
        "entries": len(issues),
        "causes": len({issue.cause or issue.id for issue in issues}),
        "minor": sum(issue.minor for issue in issues),
        "arbitrary": [issue.id for issue in issues if issue.arbitrary],
        "any_answer": [issue.id for issue in issues if issue.any_answer],
    }
