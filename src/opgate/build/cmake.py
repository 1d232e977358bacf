"""One attempt at a CMake build: configure, compile and pack."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from opgate import files, processes
from opgate.build import cuda, tools
from opgate.build.environment import interpreter
from opgate.config.layout import Layout
from opgate.config.plan import Build
from opgate.render import workers
from opgate.tracking import inherited, reads
from opgate.tracking.trace import Trace

_EMPTY_PROJECT = "cmake_minimum_required(VERSION 3.24)\nproject(opgate_worker CXX)\n"
_PREFIX_MAP = re.compile(r"""\S*-ffile-prefix-map=.*?=(\.|build)[\\"']*(?= |$)""")
_HOST_COMPILERS = ("c++", "g++", "clang++", "cl")
# By default ccache knows a compiler by its size and time, and misses a header that hides another.
_WARY_CCACHE = {"CCACHE_COMPILERCHECK": "content", "CCACHE_NODIRECT": "1"}


class Project:
    """A build's folders, and the commands that fill them."""

    def __init__(self, layout: Layout, build: Build) -> None:
        self.layout, self.build = layout, build
        self.has_worker = build.library.language == "c++"
        self.move(layout.build(build.name), build.library.source)

    def move(self, folder: Path, source: Path | None) -> None:
        self.folder, self.source = folder, source or folder / "project"
        self.tree, self.package = folder / "tree", folder / "package"
        self.worker_source, self.bin = folder / "worker", folder / "bin"

    @property
    def worker(self) -> Path:
        windows = self.bin / "opgate-worker.exe"
        return windows if windows.exists() else self.bin / "opgate-worker"

    def definitions(self, env: Mapping[str, str]) -> dict[str, str]:
        """CMake's variables. Raises `Missing` if the toolchain is not on this machine."""
        build, toolchain, settings = self.build, self.build.toolchain, self.build.settings
        for needed in toolchain.needs:
            tools.require(needed, env, toolchain.hint)
        if not (toolchain.cxx or toolchain.file or env.get("CXX")):
            present = (name for name in _HOST_COMPILERS if shutil.which(name, path=env.get("PATH")))
            tools.require(next(present, "c++"), env, toolchain.hint)
        found = {
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_MAKE_PROGRAM": tools.bundled("ninja"),
            "CMAKE_INSTALL_PREFIX": str(self.package),
            "CMAKE_INSTALL_LIBDIR": "lib",
            "CMAKE_PROJECT_INCLUDE_BEFORE": str(files.TEMPLATES / "reproducible.cmake"),
        }
        for language, program in (
            ("CXX", toolchain.cxx),
            ("C", toolchain.cc),
            ("CUDA", toolchain.cuda),
        ):
            if program:
                found[f"CMAKE_{language}_COMPILER"] = tools.require(program, env, toolchain.hint)
            if build.cached and (ccache := shutil.which("ccache", path=env.get("PATH"))):
                found[f"CMAKE_{language}_COMPILER_LAUNCHER"] = ccache
        if toolchain.file:
            found["CMAKE_TOOLCHAIN_FILE"] = toolchain.file
        if self.has_worker:
            found["CMAKE_PROJECT_INCLUDE"] = str(self.worker_source / "hook.cmake")
        if build.environment:
            found["Python_EXECUTABLE"] = str(interpreter(self.layout, build.environment))
        return found | settings.cmake

    def environment(self, setup: Mapping[str, str]) -> dict[str, str]:
        """Flags go by the environment, where they add to CMake's defaults for the compiler."""
        settings = self.build.settings
        env = {**os.environ, **setup, **settings.env}
        if cards := cuda.architectures(self.build.toolchain.cuda):
            env.setdefault("CUDAARCHS", cards)  # CMake's default, which a project may replace
        # Distributions also put ccache on the path under the compilers' own names.
        env |= _WARY_CCACHE if self.build.cached else {"CCACHE_DISABLE": "1"}
        for name, flags in (
            ("CFLAGS", settings.cxxflags),
            ("CXXFLAGS", settings.cxxflags),
            ("LDFLAGS", settings.ldflags),
        ):
            env[name] = f"{env.get(name, '')} {flags}".strip()
        return env

    def clean(self) -> None:
        shutil.rmtree(self.tree, ignore_errors=True)

    def compile(
        self, env: Mapping[str, str], threads: int, log: IO[bytes], trace: Trace | None = None
    ) -> bool:
        cmake, definitions = tools.bundled("cmake"), self.definitions(env)
        if not self.build.library.source:
            files.write_if_changed(self.source / "CMakeLists.txt", _EMPTY_PROJECT)
        if self.has_worker:
            workers.render_cpp(
                self.build.library, self.worker_source, bool(self.build.toolchain.cuda)
            )
        # Asks CMake's file API which libraries and compilers the project has.
        for query in ("codemodel-v2", "toolchains-v1", "cmakeFiles-v1"):
            files.write_if_changed(self.tree / ".cmake/api/v1/query" / query, "")
        shutil.rmtree(self.package, ignore_errors=True)
        configure = [cmake, "-G", "Ninja", "--no-warn-unused-cli", "-S", str(self.source)]
        configure += ["-B", str(self.tree), *(f"-D{k}={v}" for k, v in definitions.items())]
        steps = (
            [cmake, "--build", str(self.tree), "--parallel", str(threads)],
            [cmake, "--install", str(self.tree)],
        )
        plain = {name: value for name, value in env.items() if name != "DESTDIR"}
        if not processes.run(configure, log, plain, trace=trace):
            return False
        if not (tools_file := self.tree / "opgate-tools.txt").exists():
            files.write(tools_file, self._tools_digest(trace))
        extra = filter(None, [plain.get("CCACHE_EXTRAFILES"), str(tools_file)])
        plain["CCACHE_EXTRAFILES"] = os.pathsep.join(extra)
        return all(processes.run(step, log, plain, trace=trace) for step in steps)

    def _tools_digest(self, trace: Trace | None) -> str:
        """For ccache, which sees only a compiler's driver: all that CMake's trial builds used."""
        used = (
            path
            for path, readers in (trace.opened() if trace else {}).items()
            if readers - {"cmake", "ninja", "git", "ccache"}
        )
        drivers = (Path(one["path"]) for one in self.compilers().values())
        scripted = any(map(_is_script, drivers)) and (inherited.of_build(), self.build.settings.env)
        return files.digest(sorted(set(map(reads.content, used))), scripted)

    def _replies(self, pattern: str) -> list[dict[str, Any]]:
        paths = sorted((self.tree / ".cmake/api/v1/reply").glob(f"{pattern}-*.json"))
        return [json.loads(path.read_bytes()) for path in paths]

    def libraries(self) -> list[Path]:
        """The libraries that the project's targets have made."""
        made = (
            self.tree / artifact["path"]
            for target in self._replies("target")
            if str(target["type"]).endswith(("SHARED_LIBRARY", "STATIC_LIBRARY", "MODULE_LIBRARY"))
            and not target.get("imported")
            for artifact in target.get("artifacts", [])
        )
        return [path for path in made if path.is_file()]

    def compilers(self) -> dict[str, dict[str, Any]]:
        return {
            one["language"]: one["compiler"]
            for reply in self._replies("toolchains")
            for one in reply["toolchains"]
            if "version" in one["compiler"]
        }

    def flags(self) -> dict[str, str]:
        """By language, every flag that the compiler got, without this machine's folders."""
        targets = self._replies("target")
        own = [one for one in targets if one["name"] != "opgate-worker"] or targets
        found: dict[str, dict[str, None]] = {}
        for group in (each for target in own for each in target.get("compileGroups", [])):
            words = " ".join(one["fragment"] for one in group.get("compileCommandFragments", []))
            words = re.sub(_PREFIX_MAP, "", words)
            for folder, name in ((self.folder, "BUILD"), (self.source, "SOURCE")):
                words = words.replace(folder.as_posix(), name)
            found.setdefault(group["language"], {})[" ".join(words.split())] = None
        return {language: "; ".join(sorted(sets)) for language, sets in found.items()}

    def compiled_from(self) -> set[str] | None:
        """The sources and headers that Ninja rebuilds for, or None if it cannot say."""
        command = [tools.bundled("ninja"), "-C", str(self.tree), "-t", "deps"]
        done = subprocess.run(command, capture_output=True, check=False)
        names = {one.strip() for one in os.fsdecode(done.stdout).splitlines() if one[:1] == " "}
        paths = {Path(os.path.normpath(self.tree / name)) for name in names}
        listed = (one for target in self._replies("target") for one in target.get("sources", []))
        paths |= {self.source / one["path"] for one in listed if "compileGroupIndex" in one}
        outside = {str(path) for path in paths if not path.is_relative_to(self.folder)}
        return None if done.returncode else outside


def _is_script(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"#!"


def is_shared_library(path: Path) -> bool:
    return bool(re.search(r"\.(so(\.[\d.]+)?|dylib|dll|pyd)$", path.name, re.IGNORECASE))
