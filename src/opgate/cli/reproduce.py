"""`opgate reproduce`: make a release again, and say what differs."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from opgate.cli.snakemake import snakemake_command
from opgate.collect.origin import source_folders
from opgate.config import secrets
from opgate.config.layout import Layout
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.errors import UserError, unknown
from opgate.release import differences, manifest
from opgate.release.manifest import Manifest
from opgate.results import stored, sums
from opgate.text import one_line


def reproduce(path: Path, given: Sources, outdir: Path | None, cores: str) -> bool:
    bundle = stored.folder_of(path)
    if (bundle / manifest.NAME).is_file():
        manifest.read(bundle)  # a newer format says more than its checksum would
    sums.check(bundle)
    old, old_run = manifest.read(bundle), stored.read(bundle)
    if outdir and outdir.exists() and (not outdir.is_dir() or any(outdir.iterdir())):
        raise UserError(f"{outdir} is in the way; name a new or empty folder")
    requests = _requests(old, given, bundle)
    plans = list(map(load, requests))
    folder = outdir or Path(tempfile.mkdtemp(prefix="opgate-reproduce-"))
    found, notes, checked = list[str](), list[str](), list[str]()
    for number, (sources, plan) in enumerate(zip(requests, plans, strict=True), 1):
        own = Layout((folder / str(number) if requests[1:] else folder).resolve())
        _release(sources, own.outdir, cores)
        new = manifest.read(Layout(own.candidate).work)
        run = stored.read(own.candidate)
        ops = {op for own in run.origin.planned.values() for op in own}
        found += differences.of_manifests(
            manifest.concealed(old), manifest.concealed(new), source_folders(plan), ops
        )
        found += [*run.faults, *differences.of_outcomes(old_run, run)]
        notes += differences.notes(old, new)
        checked += new["targets"]
    print(*(one_line(f"note: {note}") for note in dict.fromkeys(notes)), sep="\n")
    if found:
        lines = (one_line(f"  {line}") for line in dict.fromkeys(found))
        print(f"The release in {folder} differs from {bundle}:", *lines, sep="\n")
        return False
    if not outdir:
        shutil.rmtree(folder)
    left = [name for name in old["targets"] if name not in checked]
    print(f"identical, but these were not run again: {', '.join(left)}" if left else "identical")
    return True


def _requests(old: Manifest, given: Sources, bundle: Path) -> list[Sources]:
    """One for each distinct configuration that the release's parts were made with."""
    alike: dict[str, dict[str, Any]] = {}
    for request in old["requests"]:
        own = {**request, "files": given.files or request["files"]}
        first = alike.setdefault(json.dumps([own["files"], own["settings"]]), own | {"targets": []})
        first["targets"] += [name for name in own["targets"] if name not in first["targets"]]
    wanted = str(given.overrides.get("only", "")).replace(",", " ").split()
    for name in (one for one in wanted if one not in old["targets"]):
        raise UserError(unknown("target of the bundle", name, old["targets"]))
    found = []
    for request in alike.values():
        for name in (one for one in request["files"] if not Path(one).is_file()):
            raise UserError(
                f"the release was made with {name}, which is not here; "
                "run this in the project's folder, or give --configfile"
            )
        settings = {
            **secrets.restored(request["settings"], {}),
            "seed": old["seed"],
            **given.overrides,
        }
        settings |= {"pins": str(bundle.resolve()), "baseline": "none"}
        settings |= {"shard": old["shard"]} if old["shard"] else {}
        if only := [name for name in request["targets"] if name in (wanted or [name])]:
            found.append(Sources(request["files"], settings | {"only": ",".join(only)}))
    return found


def _release(sources: Sources, outdir: Path, cores: str) -> None:
    settings = {**sources.overrides, "outdir": str(outdir)}
    words = ["release", f"--cores={cores}", *["--configfile"] * bool(sources.files), *sources.files]
    words += ["--config"]
    words += [f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in settings.items()]
    subprocess.run(snakemake_command(words), stdout=sys.stderr, check=False)
    if not (Layout(outdir).candidate / "summary.json").is_file():
        raise UserError("the release could not be made again; see the messages above")
