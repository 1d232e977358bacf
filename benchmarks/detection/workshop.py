"""Compiling mutants in a copy of the native library. Only what a change reaches is compiled."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from mutants import Mutant

_FLAGS = [
    "-std=c++17",
    "-O0",
    "-w",
    "-fPIC",
    "-fopenmp",
    "-fvisibility=hidden",
    "-Isrc",
    "-Iinclude",
]
_FLAGS += ["-DOPN_BUILDING", '-DOPN_VERSION="mutant"', '-DOPN_BACKEND_INFO=""']


class Workshop:
    def __init__(self, library: Path, folder: Path) -> None:
        self.folder, self.library = folder, folder / "libopnative.so"
        shutil.copytree(library, folder)
        found = (path.relative_to(folder).as_posix() for path in folder.glob("src/**/*.cpp"))
        self.units = sorted(name for name in found if not name.endswith("blas.cpp"))
        for unit in self.units:
            self._run("g++", *_FLAGS, "-MMD", "-c", unit, "-o", f"{unit}.o", check=True)
        self._reads = {unit: (folder / f"{unit}.d").read_text().split() for unit in self.units}
        self._symbols = {unit: self._run("nm", f"{unit}.o").stdout for unit in self.units}
        self._link([])

    def build(self, mutant: Mutant) -> bool:
        """Leave the mutant in `library`, and say whether it compiles."""
        path, changed = self.folder / "src" / mutant.file, self._changed_by(mutant)
        path.write_text(mutant.applied_to(original := path.read_text()))
        try:
            compiles = (self._run("g++", *_FLAGS, "-c", u, "-o", f"{u}.m.o") for u in changed)
            return all(done.returncode == 0 for done in compiles) and self._link(changed)
        finally:
            path.write_text(original)

    def reached_by(self, mutant: Mutant) -> set[str]:
        """The library's exported functions that can come to run the changed code."""
        units = set(self._changed_by(mutant))
        while True:
            defined = self._named(units, "T")
            callers = {unit for unit in self.units if self._named([unit], "U") & defined}
            if callers <= units:
                return {name for name in defined if name.startswith("opn_")}
            units |= callers

    def _named(self, units: Iterable[str], kind: str) -> set[str]:
        return {name for one in units for name in re.findall(rf" {kind} (\w+)", self._symbols[one])}

    def _changed_by(self, mutant: Mutant) -> list[str]:
        return [unit for unit in self.units if f"src/{mutant.file}" in self._reads[unit]]

    def _link(self, changed: list[str]) -> bool:
        objects = [f"{unit}.m.o" if unit in changed else f"{unit}.o" for unit in self.units]
        options = ["-shared", "-fopenmp", "-Wl,-soname,libopnative.so,--no-undefined"]
        return self._run("g++", *options, *objects, "-o", self.library.name).returncode == 0

    def _run(self, *command: str, check: bool = False) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=check)
