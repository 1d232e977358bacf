"""Resolving `targets`: one for each build and variant that an entry lists."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from opgate import hiding
from opgate.catalog import selection
from opgate.config import secrets, selecting
from opgate.config.builds import LibraryAt, anchored_program, environment
from opgate.config.layers import Layer
from opgate.config.names import check_name, crossed
from opgate.config.plan import Build, Target, gpu_index
from opgate.config.schema import BuiltFile, Schedule, TargetEntry, Tuning, Variant
from opgate.documents import reader
from opgate.documents.check import checked
from opgate.documents.fields import split_names
from opgate.documents.reader import Document, Where
from opgate.errors import unknown
from opgate.library.bindings import blamed_on
from opgate.library.model import Library

_KEYS = [field.name for field in fields(TargetEntry)]


def resolve_targets(
    layer: Layer, builds: Mapping[str, Build], library_at: LibraryAt
) -> dict[str, Target]:
    targets: dict[str, Target] = {}
    for pattern, raw in layer.config.targets.items():
        for target in _Entry(layer, pattern, raw, builds).targets(library_at):
            # Selections ignore case, and so do some file systems.
            if target.name.lower() in map(str.lower, targets):
                text = f"there is already a target named {target.name}"
                raise layer.document.error(("targets", pattern), text)
            targets[target.name] = target
    if not targets:
        raise layer.document.error(("targets",), "name at least one target")
    return targets


class _Entry:
    def __init__(
        self, layer: Layer, pattern: str, raw: dict[str, Any], builds: Mapping[str, Build]
    ) -> None:
        self.layer, self.pattern, self.builds = layer, pattern, builds
        self.document, self.where = layer.document, ("targets", pattern)
        known = {key: value for key, value in raw.items() if key in _KEYS}
        self.entry = checked(TargetEntry, self.document, known, self.where)
        self.extra = {key: value for key, value in raw.items() if key not in _KEYS}

    def error(self, key: str, text: str) -> Exception:
        return self.document.error((*self.where, key), text)

    def targets(self, library_at: LibraryAt) -> Iterator[Target]:
        entry = self.entry
        if not entry.build and not entry.library:
            for key in self.extra:
                raise self.error(key, unknown("key", key, _KEYS))
            raise self.document.error(self.where, "needs a `build`, or a Python `library`")
        with blamed_on(self.document, (*self.where, "build")):
            listed = dict.fromkeys(self.builds, ("all",))
            names = selection.matching("build", entry.build, listed) if entry.build else []
        with blamed_on(self.document, self.where):
            expanded = list(crossed(self.pattern, {"build": names}))
        named = entry.library and library_at(self.layer, (*self.where, "library"), entry.library)
        for name, chosen in expanded:
            build = self.builds[chosen["build"]] if chosen else None
            library = build.library if build else named
            assert library
            if named and named.folder != library.folder:
                raise self.error("library", f"the build is of {library.name}; leave this key out")
            plain = self.tuned(self.plain(name, library, build), entry, self.where)
            yield plain
            for label, variant in entry.variants.items():
                where = (*self.where, "variants", label)
                with blamed_on(self.document, where):
                    own = replace(plain, name=check_name(f"{name}-{label}"), variant=label)
                yield self.tuned(own, variant, where)

    def plain(self, name: str, library: Library, build: Build | None) -> Target:
        entry = self.entry
        self.check_kind(library, build)
        python = self.interpreter(entry.python) if entry.python else None
        made = None
        if not build and not python:
            with blamed_on(self.document, (*self.where, "packages")):
                gpu = gpu_index(entry.device)
                made = environment(library, entry.packages, self.layer.base, gpu)
        # Nobody could make the default run pass on a host that its library has no wheel for.
        excused = self.layer.shipped and made is not None and not made.fits_this_platform
        return Target(
            name=name,
            library=library,
            build=build,
            environment=made,
            python=python,
            device=entry.device,
            launcher=entry.launcher,
            timeout=entry.timeout,
            memory_mb=entry.memory_mb,
            required=entry.required and not excused,
            ops=list(library.operators),
            tuning=Tuning(),
            per_op={},
            files=self.files(library),
        )

    def check_kind(self, library: Library, build: Build | None) -> None:
        entry, key = self.entry, "build" if build else "library"
        if not library.bindings:
            raise self.error(key, f"{library.name} binds no operator; it needs a bindings.yaml")
        if build and library.language == "python":
            raise self.error(key, f"{library.name} is a Python library; give it as `library`")
        if not build and library.language == "c++":
            raise self.error(key, f"{library.name} is C++: add it to `builds`, and give `build`")
        if build and (entry.packages or entry.python):
            raise self.error("python" if entry.python else "packages", "is for Python libraries")
        if entry.packages and entry.python:
            raise self.error("python", "give `python` or `packages`, not both")
        if build and entry.device != "cpu" and not build.toolchain.cuda:
            text = (
                f"the toolchain {build.toolchain_name} has no `cuda` compiler to reach a GPU with"
            )
            raise self.error("device", text)

    def interpreter(self, name: str) -> Path:
        # Not resolved: a virtual environment's python is a link out of it. A missing one is a
        # missing prerequisite, which the target reports.
        program = anchored_program(name, self.layer.base)
        return Path(shutil.which(program) or program)

    def files(self, library: Library) -> dict[str, Path | BuiltFile]:
        slots, found = library.worker.files, dict[str, Path | BuiltFile]()
        for key, value in self.extra.items():
            if key not in slots:
                raise self.error(key, unknown("key", key, [*_KEYS, *slots]))
            if isinstance(value, str):
                found[key] = path = self.layer.base / Path(value).expanduser()
                if not path.is_file():
                    raise self.error(key, f"there is no file {value}")
            else:
                found[key] = built = checked(BuiltFile, self.document, value, (*self.where, key))
                if built.build not in self.builds:
                    raise self.error(key, unknown("build", built.build, self.builds))
        for key in (key for key, slot in slots.items() if slot.required and key not in found):
            raise self.document.error(self.where, f"{library.name} needs the key `{key}`")
        return found

    def tuned(self, target: Target, variant: Variant, where: Where) -> Target:
        """Apply the variant's file, then its own keys, then its choice of operators."""
        if variant.file:
            path = self.layer.base / Path(variant.file).expanduser()
            if not path.is_file():
                raise self.document.error((*where, "file"), f"there is no file {variant.file}")
            document = reader.read_settings(path)
            hiding.use(secrets.values_in(document.data))
            target = _scheduled(target, checked(Schedule, document, document.data), document, ())
        target = _scheduled(target, variant, self.document, where)
        with blamed_on(self.document, (*where, "ops")):
            chosen = set(selecting.named(variant.ops, [target.library]))
            if not (chosen & {*target.ops} & target.library.bindings.keys()):
                raise ValueError(f"{target.name} binds none of these")
        return replace(target, ops=[op for op in target.ops if op in chosen])


def _scheduled(target: Target, schedule: Schedule, document: Document, where: Where) -> Target:
    valid = target.library.worker.options

    def over(base: Tuning, own: Tuning, place: Where) -> Tuning:
        for name in own.options.keys() - set(valid):
            text = unknown(f"option of {target.library.name}", name, valid)
            raise document.error((*place, "options", name), text)
        return Tuning(options=base.options | own.options, env=base.env | own.env)

    tuning = over(target.tuning, schedule, where)
    per_op = {op: over(own, schedule, where) for op, own in target.per_op.items()}
    for selector, own in schedule.per_op.items():
        place = (*where, "per_op", selector)
        with blamed_on(document, place):
            ops = target.library.catalog.select(split_names(selector))
        per_op |= {op: over(per_op.get(op, tuning), own, place) for op in ops}
    return replace(target, tuning=tuning, per_op=per_op)
