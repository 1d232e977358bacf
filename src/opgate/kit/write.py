"""Writing a kit. The files that need a parser are read here, so that the kit needs none."""

import fnmatch
import os
import pickle
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import IO, Any

from opgate import files
from opgate.catalog import shipped
from opgate.config import secrets
from opgate.config.layers import config_files
from opgate.config.plan import Build, Plan, Sources, Target
from opgate.errors import UserError, unknown
from opgate.kit.plan import NAME

_IGNORED = shutil.ignore_patterns(".*", "__pycache__")
_CARRIED = ("junit-xml", "six")  # installed packages that the other machine is unlikely to have


def _chosen(plan: Plan, words: str, python: str | None) -> dict[str, Target]:
    """A kit exists to run its targets, so a machine that cannot must not pass."""
    found = {}
    for word in (one.strip() for one in words.split(",")):
        by_device = [name for name, one in plan.targets.items() if word in ("all", one.device[:3])]
        if not (names := fnmatch.filter(plan.targets, word) or by_device):
            raise UserError(unknown("target", word, plan.targets))
        for name in names:
            target = found[name] = replace(plan.targets[name], required=True)
            if python and not target.build:
                target = found[name] = replace(target, environment=None, python=Path(python))
            if target.environment or any(one.environment for one in plan.builds_for(target)):
                raise UserError(
                    f"{name} installs packages, which needs a network; "
                    "name a Python of that machine with --python"
                )
    return found


def write_kit(plan: Plan, words: str, folder: Path, python: str | None = None) -> list[str]:
    """Returns the variables in which the other machine must give the values that were left out."""
    targets = _chosen(plan, words, python)
    builds = {one.name: one for target in targets.values() for one in plan.builds_for(target)}
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is in the way; name a new or empty folder")

    moved = {files.PACKAGE: Path("src/opgate"), files.TEMPLATES: Path("templates")}
    # They keep their places among each other, since they may refer to each other by relative paths.
    needed = {path for one in targets.values() for path in _users_files(one, plan.builds_for(one))}
    needed.update(filter(None, [plan.templates]))
    common = os.path.commonpath([path.parent for path in needed])
    for path in sorted(needed):
        if not needed & set(path.parents):
            moved[path] = "sources" / path.relative_to(common)
    ours = {folder.resolve(), plan.outdir, files.PACKAGE / "workflow", *config_files(plan.sources)}

    def ignored(parent: str, names: list[str]) -> set[str]:
        return _IGNORED(parent, names) | {name for name in names if Path(parent, name) in ours}

    for source, place in moved.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, folder / place, ignore=ignored)
        else:
            shutil.copy(source, folder / place)
    # Any library may bind a shipped library's operators.
    for path in shipped.library_files():
        (copy := folder / path.relative_to(files.ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    shutil.copy(files.ROOT / "scripts" / "verify_kit.py", folder / "verify.py")
    for name in _CARRIED:
        for file in (one for one in metadata.files(name) or () if _is_wanted(one)):
            (copy := folder / "packages" / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file.locate(), copy)

    with (folder / NAME).open("wb") as stream:
        alone = replace(plan, targets=targets, only=list(targets), builds=builds)
        sources = Sources(plan.sources.files, secrets.concealed(plan.sources.overrides))
        alone = replace(
            alone, sources=sources, baseline=None, earlier=None, secrets={}, variables={}
        )
        pickler = _Relocating(
            stream, {**moved, plan.outdir: Path("results")}, _hidden(plan, list(targets.values()))
        )
        pickler.dump(alone)
    return sorted(pickler.left_out)


def _is_wanted(file: metadata.PackagePath) -> bool:
    return file.suffix == ".py" or file.name.startswith("LICENSE")


def _hidden(plan: Plan, targets: list[Target]) -> dict[str, str]:
    """The values that the targets use and that may be secrets, each with a variable for it."""
    builds = [(one.settings, one.toolchain) for each in targets for one in plan.builds_for(each)]
    own = [(one.tuning, one.per_op, one.launcher, one.library.worker.env) for one in targets]
    used = repr((builds, own))
    found: dict[str, str] = {}
    for value, name in plan.secrets.items():
        if repr(value)[1:-1] in used:
            stem = f"OPGATE_{secrets.variable_for(name).upper() or 'ARGUMENT'}"
            found[value] = stem + f"_{len(found) + 1}" * (stem in found.values())
    return found


def _users_files(target: Target, builds: list[Build]) -> Iterator[Path]:
    for library in (target.library, *(build.library for build in builds)):
        yield from filter(None, (library.folder, library.source))
        yield from (path.parent for path in library.catalog.files)
        yield from library.import_dirs
        names = [*library.runtime.include_dirs, *library.runtime.link] if library.runtime else []
        near = (library.folder / name for name in names if not Path(name).is_absolute())
        yield from (path.resolve() for path in near if path.exists())
    for toolchain in (build.toolchain for build in builds):
        named = map(Path, filter(None, [toolchain.file, *toolchain.setup[:1]]))
        yield from (path for path in named if path.is_absolute() and _is_ours(path))
    yield from (one for one in target.files.values() if isinstance(one, Path))


def _is_ours(path: Path) -> bool:
    """A script elsewhere belongs to an installed SDK, and works only where it is."""
    return path.is_relative_to(Path.cwd()) or path.is_relative_to(files.ROOT)


class _Relocating(pickle.Pickler):
    """Stores paths into what was copied as relative to the kit, and secrets by their variables."""

    def __init__(self, stream: IO[bytes], moved: dict[Path, Path], hidden: dict[str, str]) -> None:
        super().__init__(stream)
        self.hidden, self.left_out = hidden, set[str]()
        self.pattern = "|".join(map(re.escape, sorted(hidden, key=len, reverse=True)))
        self.moved = sorted(moved.items(), key=lambda pair: -len(pair[0].parts))

    def persistent_id(self, value: Any) -> tuple[str, bool, bool] | list[bytes] | None:
        """A path's text, whether it is in the kit, and whether it is wanted as a `Path`.

        Text that has secrets is a list, with a variable's name in every other place.
        """
        if (
            self.hidden
            and isinstance(value, str)
            and (parts := re.split(f"({self.pattern})", value))[1:]
        ):
            parts[1::2] = [self.hidden[one] for one in parts[1::2]]
            self.left_out.update(parts[1::2])
            return list(map(os.fsencode, parts))
        is_path = isinstance(value, Path)
        if isinstance(value, Path | str) and Path(value).is_absolute():
            for source, place in self.moved:
                if Path(value).is_relative_to(source):
                    return (place / Path(value).relative_to(source)).as_posix(), True, is_path
        # Paths are pickled differently by each version of Python.
        return (str(value), False, True) if is_path else None
