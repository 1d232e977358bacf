"""From config files and overrides to a plan."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from opgate import dtypes, hiding, machine, templates
from opgate.catalog import selection
from opgate.config import compiling, overrides, selecting, shares
from opgate.config.builds import resolve_builds
from opgate.config.layers import Layer, Layers
from opgate.config.layout import Layout
from opgate.config.matrices import resolve_bench_shapes, resolve_matrices
from opgate.config.pins import pinned
from opgate.config.plan import Benching, Fuzzing, Plan, Sources, Target
from opgate.config.secrets import values_in
from opgate.config.targets import resolve_targets
from opgate.documents.fields import split_names
from opgate.documents.reader import Where
from opgate.library import load as libraries
from opgate.library.bindings import blamed_on
from opgate.library.model import Library
from opgate.results import stored
from opgate.spec.operator import Operator
from opgate.tracking import inherited

FUZZ_EXAMPLES = 200


def load(sources: Sources) -> Plan:
    layers = Layers(sources)
    if earlier := layers.value("from"):
        # The same cases need the same data.
        with blamed_on(layers.last("from").document, ("from",)):
            run = stored.read(Path(earlier).expanduser(), with_records=False)
        sources = Sources(sources.files, {"seed": run.seed, "tier": run.tier, **sources.overrides})
        layers = Layers(sources)
    with blamed_on(layers.last("templates").document, ("templates",)):
        overriding = overrides.templates(name) if (name := layers.value("templates")) else None
    templates.use(overriding)
    written = Path(os.path.normpath(Path(layers.value("outdir")).expanduser()))
    outdir = written.resolve()
    read_once = cache(libraries.load)

    def library_at(layer: Layer, where: Where, name: str) -> Library:
        with blamed_on(layer.document, where):
            folder = libraries.locate(name, layer.base)
        return read_once(folder, Layout(outdir).libraries)

    builds = resolve_builds(layers, library_at)
    source = layers.last("targets")
    if source.shipped and not layers.last("builds").shipped:
        wanted = (raw.get("build") for raw in source.config.targets.values())
        if missing := [
            name for name in split_names(list(filter(None, wanted))) if name not in builds
        ]:
            raise layers.last("builds").document.error(
                ("builds",),
                f"these replace the shipped builds, but the shipped targets need "
                f"{', '.join(missing)}; give `targets` too",
            )
    targets = resolve_targets(source, builds, library_at)
    hiding.use(secrets := layers.secrets | _secrets_of(targets.values()))
    if bundle := layers.value("pins"):
        with blamed_on(layers.last("pins").document, ("pins",)):
            builds, targets = pinned(builds, targets, Path(bundle).expanduser())
    used = list({one.library.folder: one.library for one in targets.values()}.values())
    matrices, bench_shapes = resolve_matrices(layers, used), resolve_bench_shapes(layers, used)

    with blamed_on(layers.last("ops").document, ("ops",)):
        ops = selecting.named(layers.value("ops"), used)
        chosen = selecting.by_library(layers.value("ops"), used)
    with blamed_on(layers.last("only").document, ("only",)):
        # A target's own name goes before a device's.
        taken = set(map(str.lower, targets))
        labels = {
            name: {"all", one.device, one.device[:3]} - taken for name, one in targets.items()
        }
        only = selection.matching("target", layers.value("only"), labels)
    with blamed_on(layers.last("dtypes").document, ("dtypes",)):
        names = layers.value("dtypes")
        narrowed = (
            None if "all" in map(str.lower, names) else sorted({*map(dtypes.canonical, names)})
        )
    narrowing = {
        "ops": any(len(chosen[folder]) < len(matrices[folder]) for folder in chosen),
        "only": len(only) < len(targets),
        "dtypes": narrowed is not None,
    }
    for name, target in targets.items():
        folder = target.library.folder
        target = replace(target, matrices=matrices[folder], bench_shapes=bench_shapes[folder])
        selected = _selected(target, chosen[folder], narrowed, layers.value("tier"))
        targets[name] = compiling.adapted(replace(target, selected=selected))

    if any(path.exists() and not path.is_dir() for path in (outdir, *outdir.parents)):
        raise layers.last("outdir").document.error(("outdir",), "is a file, or lies below one")
    if {"{", "}"} & set(str(written)):
        text = "may not have braces, which Snakemake takes for wildcards; give a relative path"
        raise layers.last("outdir").document.error(("outdir",), f"{text} or another name")
    baseline = layers.value("baseline") or "none"
    plan = Plan(
        sources=sources,
        tier=layers.value("tier"),
        seed=layers.value("seed"),
        outdir=outdir,
        home=outdir,
        outdir_as_written=written.as_posix(),
        builds=builds,
        targets=targets,
        ops=ops,
        only=only,
        dtypes=narrowed,
        selection=[f"{key}={','.join(layers.value(key))}" for key in narrowing if narrowing[key]],
        fuzzing=_fuzzing(layers),
        bench=Benching(layers.value("bench_warmup"), layers.value("bench_runs")),
        memory_mb=machine.memory_mb(),
        cache_mb=layers.value("cache_mb"),
        baseline=None if baseline.lower() == "none" else Path(baseline).expanduser().resolve(),
        acknowledged=layers.value("acknowledge"),
        templates=overriding,
        secrets=secrets,
    )
    inherited.use(plan.variables)
    plan.use_memo(writable=False)
    _check_selects_something(plan, layers)
    if shard := layers.value("shard"):
        with blamed_on(layers.last("shard").document, ("shard",)):
            plan = shares.sharded(plan, *shard)
    if earlier:
        with blamed_on(layers.last("from").document, ("from",)):
            plan = shares.failed_in(plan, earlier)
    return plan


def _selected(target: Target, named: list[str], narrowed: list[str] | None, tier: str) -> list[str]:
    """Those of the named operators that the target is meant for, and that have such cases."""

    def has_cases(op: Operator) -> bool:
        dtypes = {*target.matrices[op.name].dtypes} & {*op.dtypes}
        return (narrowed is None or bool(dtypes & {*narrowed})) and (
            tier != "large" or bool(op.large)
        )

    meant = set(target.ops)
    return [name for name in named if name in meant and has_cases(target.operator(name))]


def _secrets_of(targets: Iterable[Target]) -> dict[str, str]:
    """Those that come from other files than the config's: a target's `file`, and bindings."""
    found: dict[str, str] = {}
    for target in targets:
        found |= hiding.named_as_secrets(target.library.worker.env)
        for tuning in (target.tuning, *target.per_op.values()):
            found |= values_in(vars(tuning))
    return found


def _fuzzing(layers: Layers) -> Fuzzing:
    examples, seconds = layers.value("fuzz_examples"), layers.value("fuzz_seconds")
    examples = examples or (None if seconds else FUZZ_EXAMPLES)
    return Fuzzing(examples, seconds, layers.value("fuzz_rank"), layers.value("fuzz_shrinks"))


def _check_selects_something(plan: Plan, layers: Layers) -> None:
    for target in (plan.targets[name] for name in plan.only):
        bindings = (one for op in plan.ops_for(target) for one in target.library.bindings[op])
        if any(plan.selects(variables) for one in bindings for variables in one.bodies):
            return
    if plan.tier == "large":
        known = (op for one in plan.targets.values() for op in one.library.operators.values())
        having = ", ".join(dict.fromkeys(op.name for op in known if op.large))
        text = f"no selected operator that is bound has large cases; these have: {having}"
        raise layers.last("tier").document.error(("tier",), text)
    key = plan.selection[-1].partition("=")[0] if plan.selection else "targets"
    raise layers.last(key).document.error(
        (key,), f"{' '.join(plan.selection) or 'this'} selects no case that a target is bound for"
    )
