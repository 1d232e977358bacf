"""Finding a library's folder and reading all of it."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from opgate import files
from opgate.catalog import Catalog, definitions
from opgate.documents import reader
from opgate.documents.check import checked
from opgate.documents.reader import Document
from opgate.errors import UserError, unknown
from opgate.library import caching, conditions, regressions
from opgate.library.bindings import blamed_on, read_bindings, with_defaults
from opgate.library.definition import definition
from opgate.library.issues import read_issue
from opgate.library.lines import from_line
from opgate.library.model import Binding, KnownIssue, Library
from opgate.library.schema import BindingsFile, BindingsPart, IssuesFile, Runtime
from opgate.library.trying import try_out

_STEMS = ("bindings", "known_issues")
# The standard headers go first, since their C++ forms must not be read with C linkage.
_C_LINKAGE = """\
#include <math.h>
#include <stdlib.h>
#define restrict __restrict
#define _Bool bool
extern "C" {{
{}}}
"""


def locate(name: str, base: Path) -> Path:
    """A shipped name, or else a path from `base`. Raises ValueError if it is neither."""
    shipped = {path.name: path for path in files.LIBRARIES.iterdir() if path.is_dir()}
    folder = shipped.get(name) or (base / Path(name).expanduser()).resolve()
    if not folder.is_dir():
        raise ValueError(
            f"there is no folder {name}, and it is an {unknown('library', name, shipped)}"
        )
    if not any((folder / marker).is_file() for marker in ("bindings.yaml", "CMakeLists.txt")):
        raise ValueError(f"{files.shown(folder)} has neither bindings.yaml nor CMakeLists.txt")
    return folder


def load(folder: Path, cache_folder: Path | None = None) -> Library:
    _refuse_near_misses(folder)
    source = folder if (folder / "CMakeLists.txt").is_file() else None
    if not (folder / "bindings.yaml").is_file():
        return Library(folder.name, folder, source)
    cases = sorted((folder / regressions.FOLDER).glob("*.y*ml"))
    own = [*(path for stem in _STEMS for path in _files(folder, stem)), *cases]
    contents = caching.contents(own)
    document, main = _read(folder)
    if main.source:
        source = (folder / main.source).resolve()
        if not (source / "CMakeLists.txt").is_file():
            raise document.error(("source",), f"{files.shown(source)} has no CMakeLists.txt")
    runtime, prelude = _runtime(folder, document, main)
    main = replace(main, defaults=_defaults(main))
    catalog = Catalog(_operator_files(folder, document, main))
    key = caching.key(folder, runtime, catalog, contents)
    if not (entries := cache_folder and caching.read(cache_folder, folder, key)):
        for name, op in catalog.defined.operators.items():
            try_out(op, catalog.defined.paths[name])
        bindings, excluded = _bindings(folder, document, main, runtime, catalog)
        defined = {name: definition(catalog.operator(name)) for name in bindings}
        entries = caching.Entries(bindings, excluded, _issues(folder, bindings, catalog), defined)
    return Library(
        folder.name,
        folder,
        source,
        runtime,
        prelude,
        entries.bindings,
        entries.issues,
        own,
        entries.excluded,
        [regressions.read(path, entries.bindings, catalog) for path in cases],
        key,
        catalog,
        entries.definitions,
    )


def _read(folder: Path) -> tuple[Document, BindingsFile]:
    document = reader.read(folder / "bindings.yaml")
    return document, checked(BindingsFile, document, document.data)


def _defaults(main: BindingsFile) -> dict[str, Any]:
    if not main.framework:
        return main.defaults
    return with_defaults(_defaults(_read(files.FRAMEWORKS / main.framework)[1]), main.defaults)


def _operator_files(folder: Path, document: Document, main: BindingsFile) -> tuple[Path, ...]:
    if main.operator_files is None:
        return tuple(folder.glob(definitions.USUAL_FILE))
    found: list[Path] = []
    for place, pattern in enumerate(main.operator_files):
        named = folder / Path(pattern).expanduser()
        if not (paths := sorted(filter(Path.is_file, named.parent.glob(named.name)))):
            raise document.error(("operator_files", place), f"there is no file {pattern}")
        found += (path.resolve() for path in paths)
    return tuple(dict.fromkeys(found))


def _files(folder: Path, stem: str) -> list[Path]:
    paths = [folder / f"{stem}.yaml", *sorted((folder / stem).glob("*.y*ml"))]
    return [path for path in paths if path.is_file()]


def _refuse_near_misses(folder: Path) -> None:
    """A file that was meant to be read must not be passed over in silence."""
    for path in folder.glob("*.y*ml*"):
        stem = path.name.lower().partition(".")[0].replace("-", "_")
        if stem in _STEMS and not (folder / f"{stem}.yaml").is_file():
            raise UserError(f"{files.shown(path)}: rename this file to {stem}.yaml")


def _runtime(
    folder: Path, document: Document, main: BindingsFile, seen: tuple[Path, ...] = ()
) -> tuple[Runtime, str]:
    """The worker's settings and prelude, over those of its framework or its `based_on`."""
    base, prelude = Runtime(), ""
    if main.framework:
        if main.based_on:
            raise document.error(("framework",), "give `framework` or `based_on`, not both")
        if "language" in document.data and main.language != "python":
            raise document.error(("language",), f"{main.framework} is for Python libraries")
        other = files.FRAMEWORKS / main.framework
        base, prelude = _runtime(other, *_read(other))
    if main.based_on:
        with blamed_on(document, ("based_on",)):
            other = locate(main.based_on, folder)
            if other in (*seen, folder):
                raise ValueError("a library cannot be based on itself")
        base, prelude = _runtime(other, *_read(other), (*seen, folder))
    for place, name in enumerate(main.import_dirs):
        if not (folder / Path(name).expanduser()).is_dir():
            raise document.error(("import_dirs", place), f"there is no folder {name}")
    prelude += _included(document, main)
    named = [
        (place, path)
        for place, pattern in enumerate(main.prelude_files)
        for path in (sorted(folder.glob(pattern)) if "*" in pattern else [folder / pattern])
    ]
    for place, path in named:
        try:
            prelude += from_line(1, os.path.relpath(path, folder), path.read_text("utf-8-sig"))
        except (OSError, UnicodeError) as error:
            raise document.error(("prelude_files", place), str(error)) from None
    for key, parse, texts in (
        ("requires_python", SpecifierSet, [main.requires_python]),
        ("platforms", Marker, [main.platforms]),
        ("packages", Requirement, main.packages),
        ("gpu_packages", Requirement, main.gpu_packages),
        ("constraints", Requirement, main.constraints),
    ):
        with blamed_on(document, (key,)):
            for text in filter(None, texts):
                parse(text)
    with blamed_on(document, ("compiles",)):
        conditions.check(main.compiles or "True", ["options"])
    given = {one.name for one in fields(Runtime)} & document.data.keys()
    own = {key: getattr(main, key) for key in given}
    own |= {"language": "c++"} if main.language == "c" else {}
    own |= {key: _marked(document, key, own[key]) for key in given & {"setup", "teardown"}}
    return replace(base, **own), prelude + _marked(document, "prelude", main.prelude)


def _marked(document: Document, key: str, code: str) -> str:
    # Code that was copied from a web page often has no-break spaces.
    code = code.replace("\N{NO-BREAK SPACE}", " ")
    return code and from_line(document.line((key,)) or 1, "bindings.yaml", code)


def _included(document: Document, main: BindingsFile) -> str:
    """A C library's own header need not have been written with C++ in mind."""
    code = "".join(
        from_line(document.line(("headers", place)) or 1, "bindings.yaml", f"#include <{name}>")
        for place, name in enumerate(name.strip('<>"') for name in main.headers)
    )
    code += _marked(document, "declarations", main.declarations)
    return _C_LINKAGE.format(code) if main.language == "c" else code


def _bindings(
    folder: Path, document: Document, main: BindingsFile, runtime: Runtime, catalog: Catalog
) -> tuple[dict[str, list[Binding]], dict[str, str]]:
    """The bindings by operator, and the calls that are excluded."""
    found: dict[str, list[Binding]] = {}
    excluded: dict[str, str] = {}
    for path in _files(folder, "bindings"):
        part: BindingsPart = main
        if path.parent != folder:
            document = reader.read(path)
            part = checked(BindingsPart, document, document.data)
            defaults = with_defaults(main.defaults, part.defaults)
            part = replace(
                part,
                defaults=defaults,
                macros=main.macros + part.macros,
                presets=main.presets | part.presets,
            )
        excluded |= part.excluded
        file = path.relative_to(folder).as_posix()
        for binding, where in read_bindings(document, part, runtime, catalog, file):
            for other in found.setdefault(binding.op, []):
                if other.name == binding.name:
                    raise document.error(
                        where,
                        f"{binding.op} already has a call named {other.name} "
                        f"({other.file}:{other.line}); give this one another `name`",
                    )
            found[binding.op].append(binding)
    return found, excluded


def _issues(folder: Path, bindings: dict[str, list[Binding]], catalog: Catalog) -> list[KnownIssue]:
    issues: list[KnownIssue] = []
    places: dict[str, str] = {}
    for document in map(reader.read, _files(folder, "known_issues")):
        for place, entry in enumerate(checked(IssuesFile, document, document.data).issues):
            where = ("issues", place)
            if entry.id in places:
                raise document.error(where, f"duplicate id {entry.id!r}, as at {places[entry.id]}")
            places[entry.id] = document.place(where)
            issues += read_issue(document, where, entry, bindings, catalog)
    return issues
