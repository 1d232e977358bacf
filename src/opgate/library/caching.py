"""A library's checked bindings and known issues, cached: hundreds of them take a second to read."""

import pickle
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from opgate import codebase, files
from opgate.catalog import Catalog, shipped
from opgate.library.model import Binding, KnownIssue, Library
from opgate.library.schema import Runtime
from opgate.results.run import Definition


class Entries(NamedTuple):
    bindings: Mapping[str, Sequence[Binding]]
    excluded: Mapping[str, str]
    issues: Sequence[KnownIssue]
    definitions: Mapping[str, Definition]


def contents(paths: Sequence[Path]) -> str:
    return files.digest([(path, files.file_digest(path)) for path in paths])


def key(folder: Path, runtime: Runtime | None, catalog: Catalog, read: str) -> str:
    """Of all that the entries depend on. `read` is their files' `contents`, before reading them."""
    return files.digest(_code(), folder, runtime, read, catalog.defined.digest)


@cache
def _code() -> str:
    return files.digest(
        codebase.digest(),
        contents([*shipped.library_files(), *sorted(files.FRAMEWORKS.glob("*/bindings.yaml"))]),
        sys.version,
        np.__version__,
        jinja2.__version__,
    )


def read(cache_folder: Path, folder: Path, wanted: str) -> Entries | None:
    found = files.recalled(cache_folder / files.digest(folder), wanted)
    return Entries(*pickle.loads(found)) if found else None


def write(cache_folder: Path, library: Library) -> None:
    """Unless a file has changed since the library was loaded, perhaps as it was being read."""
    if library.key == key(
        library.folder, library.runtime, library.catalog, contents(library.own_files)
    ):
        entries = library.bindings, library.excluded, library.issues, library.definitions
        path = cache_folder / files.digest(library.folder)

        def pickled() -> bytes:
            # Their digests go with them, once they have been asked for.
            _ = [one.digest for own in library.bindings.values() for one in own]
            _ = [one.digest for one in library.issues]
            return pickle.dumps(entries)

        files.cached(path, library.key, pickled)
