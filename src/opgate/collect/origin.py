"""Describing what a plan is made from, in terms that are the same on every machine."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from opgate import codebase, files, templates
from opgate.collect.masking import masked_config
from opgate.config.plan import Build, Plan, Target
from opgate.config.schema import BuiltFile, Tuning
from opgate.dtypes import COMMON
from opgate.results.grouping import group
from opgate.results.origin import Origin, Source
from opgate.spec.case import format_shape


def origin(plan: Plan) -> Origin:
    whole = replace(plan, share=None)
    config = {
        "matrix": _matrix(plan),
        "builds": {name: _build(one) for name, one in plan.builds.items()},
        "targets": {name: _target(plan, one) for name, one in plan.targets.items()},
    }
    return Origin(
        catalog=files.digest(codebase.of_catalog(), *templates.overrides("cases").values()),
        sources={name: _source(plan, folder) for name, folder in source_folders(plan).items()},
        config=masked_config(config),
        planned={name: whole.ops_for(target) for name, target in plan.targets.items()},
        share={name: plan.ops_for(plan.targets[name]) for name in plan.only},
        shard=plan.shard,
        ops=list(plan.ops) if any(one.startswith("ops=") for one in plan.selection) else None,
        dtypes=list(plan.dtypes) if plan.dtypes else None,
    )


def source_folders(plan: Plan) -> dict[str, Path]:
    """Each is named for the first target or build that uses it, since folders' names vary."""
    users: list[tuple[str, Build | Target]] = [
        *((f"build {name}", one) for name, one in plan.builds.items()),
        *((f"target {name}", one) for name, one in plan.targets.items()),
    ]
    found: dict[Path, str] = {}
    for label, user in users:
        library = user.library
        shipped = library.folder.parent.name == "libraries" and library.name
        found.setdefault(library.folder, shipped or f"the library of {label}")
        if library.source and not library.source.is_relative_to(library.folder):
            found.setdefault(library.source, f"the source of {label}")
        packages = map(Path, user.environment.packages if user.environment else ())
        for path in (one for one in packages if one.is_absolute()):
            found.setdefault(path, f"the package {path.name}")
    return {name: folder for folder, name in found.items()}


def git(folder: Path, *words: str) -> bytes | None:
    try:
        done = subprocess.run(["git", "-C", folder, *words], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout


def _source(plan: Plan, path: Path) -> Source:
    if path.is_file():
        return Source(digest := files.file_digest(path), {path.name: digest})
    tracked = bool(git(path, "ls-files", "--", "."))
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = (git(path, *listing) or b"").split(b"\0") if tracked else []
    without = [plan.home, *(path / name.decode(errors="replace") for name in ignored if name)]
    found = files.tree_digests(path, without, files.text_digest)
    revision = git(path, "rev-parse", "HEAD") if tracked else None
    changes = git(path, "status", "--porcelain", "--untracked-files=no", "--", ".")
    return Source(
        files.digest(found), found, revision.decode().strip() if revision else None, bool(changes)
    )


def _matrix(plan: Plan) -> dict[str, str]:
    """Rare dtypes and views are left out: they follow from the bindings, which are sources."""
    texts: dict[str, str] = {}
    for target in plan.targets.values():
        for op in target.library.bindings:
            given = target.matrices[op]
            shapes, long, tiled = (
                " ".join(map(format_shape, one)) for one in (given.shapes, given.long, given.tiled)
            )
            common = " ".join(one for one in given.dtypes if one in COMMON)
            text = f"{shapes}; long: {long}; dtypes: {common}; views: "
            texts.setdefault(op, f"{text}; tiled: {tiled}" if tiled else text)
    return {", ".join(ops): text for text, ops in group(texts, texts.__getitem__).items()}


def _build(build: Build) -> dict[str, Any]:
    toolchain = build.toolchain
    read = map(Path, filter(None, [toolchain.file, *toolchain.setup[:1]]))
    return {
        "toolchain": build.toolchain_name,
        "compilers": _portable(filter(None, [toolchain.cc, toolchain.cxx, toolchain.cuda])),
        "scripts": {path.name: files.text_digest(path) for path in read},
        "setup arguments": _portable(toolchain.setup[1:]),
        "launcher": _portable(toolchain.launcher),
        "worker_env": toolchain.worker_env,
        **asdict(build.settings),
        "packages": _portable(build.environment.packages if build.environment else ()),
    }


def _target(plan: Plan, target: Target) -> dict[str, Any]:
    return {
        "build": target.build and target.build.name,
        "packages": _portable(target.environment.packages if target.environment else ()),
        "python": target.python and _portable([str(target.python)])[0],
        "device": target.device,
        "launcher": _portable(target.launcher),
        "timeout": target.timeout,
        "memory_mb": target.memory_mb,
        "required": target.required,
        "ops": list(target.ops) if target.is_limited else "all",
        **_tuning(target.tuning),
        "per_op": {op: _tuning(own) for op, own in target.per_op.items()},
        "files": {
            key: asdict(one) if isinstance(one, BuiltFile) else one.name
            for key, one in target.files.items()
        },
    }


def _tuning(tuning: Tuning) -> dict[str, Any]:
    return {"options": dict(tuning.options), "env": dict(tuning.env)}


def _portable(words: Iterable[str]) -> list[str]:
    """Without this machine's folders, and without the credentials that an address may hold."""

    def plain() -> Iterator[str]:
        for word in words:
            path = Path(word)
            if path.is_absolute() and path.is_relative_to(Path.cwd()):
                word = path.relative_to(Path.cwd()).as_posix()
            yield re.sub(r"(?<=://)[^/\s]*@|(?<=\w)\?\S*=\S*", "", word)

    return list(plain())
