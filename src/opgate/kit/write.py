"""Writing a kit. The files that need a parser are read here, so that the kit needs none."""

import pickle
import shutil
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from opgate import files
from opgate.config.plan import Plan
from opgate.errors import UserError, unknown

_IGNORED = shutil.ignore_patterns(".*", "__pycache__")


def write_kit(plan: Plan, name: str, folder: Path) -> None:
    if name not in plan.targets:
        raise UserError(unknown("target", name, plan.targets))
    target, builds = plan.targets[name], plan.builds_for(plan.targets[name])
    if target.environment or any(build.environment for build in builds):
        raise UserError(f"{name} installs packages, which needs a network; give it a `python`")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is in the way; name a new or empty folder")

    moved = {files.PACKAGE: Path("src/opgate"), files.TEMPLATES: Path("templates")}
    for library in (target.library, *(build.library for build in builds)):
        for path in filter(None, (library.folder, library.source)):
            moved.setdefault(path, Path("libraries", f"{len(moved) - 1}-{path.name}"))
    for path in (one for one in target.files.values() if isinstance(one, Path)):
        moved.setdefault(path, Path("files", str(len(moved)), path.name))
    ours = {folder.resolve(), plan.outdir}

    def ignored(parent: str, names: list[str]) -> set[str]:
        return _IGNORED(parent, names) | {name for name in names if Path(parent, name) in ours}

    for source, place in moved.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, folder / place, ignore=ignored)
        else:
            shutil.copy(source, folder / place)
    shutil.copy(files.ROOT / "scripts" / "verify_kit.py", folder / "verify.py")

    # The kit exists to run this target, so a machine that cannot must not pass.
    targets, used = {name: replace(target, required=True)}, {build.name: build for build in builds}
    with (folder / "plan.pickle").open("wb") as stream:
        alone = replace(plan, targets=targets, only=[name], builds=used)
        _Relocating(stream, {**moved, plan.outdir: Path("results")}).dump(alone)


class _Relocating(pickle.Pickler):
    """Stores paths into what was copied as relative to the kit, wherever that ends up."""

    def __init__(self, stream: IO[bytes], moved: dict[Path, Path]) -> None:
        super().__init__(stream)
        self.moved = sorted(moved.items(), key=lambda pair: -len(pair[0].parts))

    def persistent_id(self, value: Any) -> str | None:
        for source, place in self.moved if isinstance(value, Path) else ():
            if value.is_relative_to(source):
                return Path(place, value.relative_to(source)).as_posix()
        return None
