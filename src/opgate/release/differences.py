"""Naming exactly how two releases differ."""

import difflib
import hashlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from opgate.collect.origin import git
from opgate.release.manifest import Manifest
from opgate.results.merge import changed_files
from opgate.results.origin import Source, matrix_of
from opgate.results.run import Run
from opgate.text import shorten, some

_CASES_SHOWN = 20


def of_manifests(
    old: Manifest, new: Manifest, folders: Mapping[str, Path], ops: Collection[str]
) -> Iterator[str]:
    """Causes before effects. Only the new release's targets, builds and `ops` count."""
    for key in ("opgate", "catalog", "tier", "seed"):
        yield from _between(key, old[key], new[key])
    for name in old["sources"].keys() & new["sources"].keys():
        before, after = (Source(**one["sources"][name]) for one in (old, new))
        for file in changed_files(before, after):
            yield f"{name}: {_change(before, after, file, folders.get(name))}"
    yield from _between("config: matrix", *(matrix_of(one["config"], ops) for one in (old, new)))
    for kind, label in (("builds", "build"), ("targets", "target")):
        used = {*new[kind], *(new["config"]["targets"][one]["build"] for one in new["targets"])}
        for name in (one for one in new["config"][kind] if one in used):
            settings = [_without(one["config"][kind].get(name), "required") for one in (old, new)]
            yield from _between(f"config: {label} {name}", *settings)
            made = [_without(one[kind].get(name), "machine", "outcomes") for one in (old, new)]
            yield from _between(f"{label} {name}", *made)


def notes(old: Manifest, new: Manifest) -> Iterator[str]:
    """What may differ between identical releases."""
    for name in new["targets"].keys() & old["targets"].keys():
        yield from _between(name, *(one["targets"][name]["machine"] for one in (old, new)))
    for name in new["sources"].keys() & old["sources"].keys():
        yield from _between(
            f"{name}: revision", *(x["sources"][name]["revision"] for x in (old, new))
        )


def of_outcomes(old: Run, new: Run) -> Iterator[str]:
    for target in new.targets:
        earlier = (r for one in old.targets if one.name == target.name for r in one.records)
        was, now = ({r.key: (r.status, r.covers) for r in own} for own in (earlier, target.records))
        changed = [key for key in was | now if was.get(key) != now.get(key)]
        for key in changed[:_CASES_SHOWN]:
            states = " -> ".join(_state(*own.get(key, ("not run", 1))) for own in (was, now))
            yield f"outcome on {target.name}: {key[2]} by {key[0]} ({key[1]}): {states}"
        if len(changed) > _CASES_SHOWN:
            yield f"outcome on {target.name}: and {len(changed) - _CASES_SHOWN:,} more"


def _state(status: str, covers: int) -> str:
    return status if covers == 1 else f"{covers:,} {status}"


def _without(entry: Mapping[str, Any] | None, *keys: str) -> dict[str, Any] | None:
    return None if entry is None else {k: value for k, value in entry.items() if k not in keys}


def _between(place: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _between(f"{place}: {key}", old.get(key), new.get(key))
    elif isinstance(old, list) and isinstance(new, list) and {*old} != {*new}:
        gone, added = ([one for one in a if one not in b] for a, b in ((old, new), (new, old)))
        yield f"{place}: {some(gone) or 'nothing'} -> {some(added) or 'nothing'}"
    elif old != new:
        shown = ("nothing" if one in (None, "") else shorten(str(one), 300) for one in (old, new))
        yield f"{place}: {' -> '.join(shown)}"


def _change(old: Source, new: Source, file: str, folder: Path | None) -> str:
    if file not in old.files or file not in new.files:
        return f"{file} was {'added' if file in new.files else 'removed'}"
    # The bundle holds no source. Git may still have the file as it was.
    stored = git(folder, "show", f"{old.revision}:./{file}") if folder and old.revision else None
    before = (stored or b"").replace(b"\r\n", b"\n")
    if not folder or hashlib.sha256(before).hexdigest() != old.files[file]:
        return f"{file} has changed"
    matcher = difflib.SequenceMatcher(
        None, before.splitlines(), (folder / file).read_bytes().splitlines()
    )
    lines = [str(start + 1) for tag, _, _, start, _ in matcher.get_opcodes() if tag != "equal"]
    return f"{file} has changed, at line {some(lines)}"
