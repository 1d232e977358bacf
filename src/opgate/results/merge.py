"""Joining runs that each did a part of the work: `opgate merge`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from opgate.errors import UserError
from opgate.results.changes import RunDiff
from opgate.results.grouping import group
from opgate.results.origin import Source, matrix_of
from opgate.results.records import Records
from opgate.results.run import Covered, Run, TargetResult
from opgate.text import some

Parts = Mapping[str, Run]  # by the name that the user gave

_BEST_FIRST = ("verified", "skipped", "not_selected", "excluded", "unbound")


def combine(parts: Parts) -> Run:
    runs, first = list(parts.values()), next(iter(parts.values()))
    for name in (name for name, run in parts.items() if run.tier in ("fuzz", "bench")):
        raise UserError(f"{name} is a run of `{parts[name].tier}`, and those are not merged")
    for one, other in combinations(parts, 2):
        for difference in _disagreements(parts[one], parts[other]):
            raise UserError(f"{one} and {other} are not parts of one run: {difference}")
    origin = replace(
        first.origin,
        sources={name: one for run in runs for name, one in run.origin.sources.items()},
        config=first.origin.config | {key: _united(runs, key) for key in ("builds", "targets")},
        planned={name: ops for run in runs for name, ops in run.origin.planned.items()},
        shard=None,
    )
    present = {target.name for run in runs for target in run.targets}
    # Shards that all have one selection of targets are of a run of just those.
    narrowed = all(run.origin.shard and {*run.origin.share} == present for run in runs)
    taken, missing = dict[str, Parts](), list[str]()
    for name, ops in origin.planned.items():
        if name in present:
            taken[name] = _taking_part(parts, name)
            missing += _gaps(name, ops, taken[name])
        elif ops and not narrowed and origin.config["targets"][name]["required"]:
            missing.append(f"the target {name} is in none of them")
    if missing:
        raise UserError("planned work is missing:\n  " + "\n  ".join(missing))
    origin.share = {name: origin.planned[name] for name in taken}
    selection = [one for run in runs for one in run.selection]
    selection = [one for one in selection if not one.startswith(("only=", "shard=", "from="))]
    if len(taken) < len(origin.planned):
        selection.append(f"only={','.join(taken)}")
    return replace(
        first,
        created=max(run.created for run in runs),
        targets=[_joined(name, origin.planned[name], own) for name, own in taken.items()],
        selection=list(dict.fromkeys(selection)),
        origin=origin,
        faults=list(dict.fromkeys(fault for run in runs for fault in run.faults)),
        comparison=_comparison(parts, taken),
    )


def _united(runs: Sequence[Run], key: str) -> dict[str, Any]:
    return {name: one for run in runs for name, one in run.origin.config[key].items()}


def _disagreements(one: Run, other: Run) -> Iterator[str]:
    for key, label in (("version", "versions of opgate"), ("seed", "seeds"), ("tier", "tiers")):
        if getattr(one, key) != getattr(other, key):
            yield f"their {label} are {getattr(one, key)} and {getattr(other, key)}"
    first, second = one.origin, other.origin
    if first.catalog != second.catalog:
        yield "their catalogs differ"
    if (first.ops, first.dtypes) != (second.ops, second.dtypes):
        yield "their selections of operators or dtypes differ"
    for name in first.sources.keys() & second.sources.keys():
        if changed := changed_files(first.sources[name], second.sources[name]):
            yield f"their sources differ, in {name}: {some(changed)}"
    shared = {op for name in first.share.keys() & second.share.keys() for op in first.planned[name]}
    if matrix_of(first.config, shared) != matrix_of(second.config, shared):
        yield "their matrices differ, and so their catalogs of cases"
    for name in first.share.keys() & second.share.keys():
        mine, theirs = (_settings(each.config, name) for each in (first, second))
        if keys := [key for key in mine if mine[key] != theirs.get(key)]:
            yield f"the settings of {name} differ: {some(keys)}"
        versions = [_target(run, name).facts.get("version") for run in (one, other)]
        if all(versions) and versions[0] != versions[1]:
            yield f"{name} has the versions {versions[0]} and {versions[1]}"


def _settings(config: Mapping[str, Any], target: str) -> dict[str, Any]:
    """Those that decide what is verified. An interpreter's path is each machine's own."""
    own = config["targets"][target] | config["builds"].get(config["targets"][target]["build"], {})
    return {key: value for key, value in own.items() if key not in ("required", "python")}


def changed_files(one: Source, other: Source) -> list[str]:
    names = sorted(one.files.keys() | other.files.keys())
    return [name for name in names if one.files.get(name) != other.files.get(name)]


def _target(run: Run, name: str) -> TargetResult:
    return next(target for target in run.targets if target.name == name)


def _taking_part(parts: Parts, name: str) -> Parts:
    """A machine that could not run the target gives way to those that tried."""
    having = {label: run for label, run in parts.items() if name in run.origin.share}
    tried = {label: run for label, run in having.items() if _target(run, name).state != "not_run"}
    for one, other in combinations(tried, 2):
        if both := {*tried[one].origin.share[name]} & {*tried[other].origin.share[name]}:
            raise UserError(
                f"{one} and {other} both ran {some(sorted(both))} on {name}; "
                "give each part its own `only` or `shard`"
            )
    return tried or having


def _gaps(name: str, planned: Sequence[str], parts: Parts) -> Iterator[str]:
    done = {op for run in parts.values() for op in run.origin.share[name]}
    if left := [op for op in planned if op not in done]:
        shards = {run.origin.shard for run in parts.values() if run.origin.shard}
        counts = {int(shard.partition("/")[2]) for shard in shards}
        every = [f"{n}/{count}" for count in sorted(counts) for n in range(1, count + 1)]
        absent = ", ".join(f"shard {one}" for one in every if one not in shards)
        yield f"{name} lacks {absent or 'operators'} ({some(left)})"


def _joined(name: str, planned: Sequence[str], parts: Parts) -> TargetResult:
    own = [_target(run, name) for run in parts.values()]
    worst = min(own, key=lambda one: one.state != "error")
    place = {op: number for number, op in enumerate(planned)}
    pairs = {op: pair for one in own for op, pair in one.records.pairs.items()}
    issues = group((issue for one in own for issue in one.issues), lambda issue: issue.id)
    entries = group((each for one in own for each in one.coverage), lambda each: each.names[0])
    facts = group((pair for one in own for pair in one.facts.items()), lambda pair: pair[0])
    return replace(
        worst,
        required=any(one.required for one in own),
        facts={key: "; ".join(dict.fromkeys(v for _, v in said)) for key, said in facts.items()},
        records=Records({op: pairs[op] for op in sorted(pairs, key=place.__getitem__)}),
        declarations=sorted(
            (d for one in own for d in one.declarations), key=lambda d: place[d.op]
        ),
        definitions={op: each for one in own for op, each in one.definitions.items()},
        verified=sorted((op for one in own for op in one.verified), key=place.__getitem__),
        issues=[max(alike, key=lambda issue: issue.stale) for alike in issues.values()],
        coverage=list(map(_best, entries.values())),
    )


def _best(entries: Sequence[Covered]) -> Covered:
    best = min(entries, key=lambda one: _BEST_FIRST.index(one.state))
    return replace(best, gradient=any(one.gradient for one in entries))


def _comparison(parts: Parts, taken: Mapping[str, Parts]) -> RunDiff | None:
    """Each part has compared its own share, and each has seen what is no longer planned at all."""
    own = {label: run.comparison for label, run in parts.items() if run.comparison}
    if not own:
        return None
    changes = (
        change
        for label, one in own.items()
        for change in one.changes
        if label in taken.get(change.target, parts)
    )
    notes = [note for one in own.values() for note in one.notes]
    notes += [f"{label} was not compared with a baseline." for label in parts if label not in own]
    return replace(
        next(iter(own.values())),
        changes=list({repr(change): change for change in changes}.values()),
        notes=list(dict.fromkeys(notes)),
        margins={
            name: {
                op: margins
                for label in filter(own.__contains__, having)
                for op, margins in own[label].margins.get(name, {}).items()
            }
            for name, having in taken.items()
        },
    )
