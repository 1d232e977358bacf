"""`manifest.json`: exactly what a release verified. docs/reports.md describes its fields."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from opgate import files
from opgate.build.pack import libraries
from opgate.build.receipt import Receipt
from opgate.collect.masking import masked_config, masked_facts
from opgate.config import secrets
from opgate.config.layers import config_files
from opgate.config.layout import Layout
from opgate.config.plan import Plan
from opgate.release import second_build
from opgate.results import stored
from opgate.results.record import Record, totals
from opgate.results.run import Run, TargetResult
from opgate.results.verdict import decide

FORMAT = 1
NAME = "manifest.json"

_OF_THE_MACHINE = ("processor", "gpu", "cuda driver")

Manifest = dict[str, Any]


def describe(run: Run, builds: Mapping[str, Any], requests: Sequence[Any]) -> Manifest:
    origin = run.origin
    return {
        "format": FORMAT,
        "verdict": decide(run).word,
        "created": run.created,
        "opgate": run.version,
        "catalog": origin.catalog,
        "tier": run.tier,
        "seed": run.seed,
        "selection": run.selection,
        "shard": origin.shard,
        "outcomes": outcomes(record for target in run.targets for record in target.records),
        "targets": {target.name: _target(target) for target in run.targets},
        "builds": dict(builds),
        "sources": {name: asdict(source) for name, source in origin.sources.items()},
        "config": origin.config,
        "requests": list(requests),
    }


def outcomes(records: Iterable[Record]) -> str:
    """Messages and error ratios stay out: they hold addresses, and sums on threads vary."""
    return files.digest(sorted((one.target, *one.key, one.status, one.covers) for one in records))


def _target(target: TargetResult) -> dict[str, Any]:
    facts = target.facts
    return {
        "state": target.state,
        "outcomes": outcomes(target.records),
        "totals": totals(target.records),
        "facts": {key: text for key, text in facts.items() if key not in _OF_THE_MACHINE},
        "machine": {key: facts[key] for key in _OF_THE_MACHINE if key in facts},
        "packages": target.packages,
        "loaded": target.loaded,
    }


def builds(plan: Plan) -> dict[str, Any]:
    layout, found = Layout(plan.outdir), {}
    for build in plan.selected_builds:
        if (made := Receipt.read(layout.build(build.name))).state == "built":
            twice = (
                second_build.is_owed(build)
                and Receipt.read(layout.second_build(build.name)).state == "built"
            )
            packed = libraries(layout.build(build.name) / "package")
            found[build.name] = {**made.facts, "same twice": twice, "libraries": packed}
    return found


def request(plan: Plan) -> dict[str, Any]:
    """What `reproduce` loads the configuration from."""
    given = secrets.concealed(plan.sources.unselected().overrides)
    kept = {key: value for key, value in given.items() if key not in ("outdir", "pins")}
    named = [files.shown(path) for path in config_files(plan.sources)]
    return {"files": named, "settings": kept, "targets": list(plan.only)}


def write(manifest: Manifest, folder: Path) -> None:
    files.write(folder / NAME, json.dumps(manifest, indent=1) + "\n")


def read(folder: Path) -> Manifest:
    return {"format": FORMAT, **stored.read_json(folder / NAME, FORMAT)}


def concealed(manifest: Manifest) -> Manifest:
    """As today's release would have written it."""
    targets = manifest["targets"].items()
    return manifest | {
        "config": masked_config(manifest["config"]),
        "builds": {name: masked_facts(one) for name, one in manifest["builds"].items()},
        "targets": {name: one | {"facts": masked_facts(one["facts"])} for name, one in targets},
        "requests": [
            one | {"settings": secrets.concealed(one["settings"])} for one in manifest["requests"]
        ],
    }
