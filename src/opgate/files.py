"""Where the workflow's own files are, and how files are written and hashed."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from opgate import windows

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the workflow inside the package.
ROOT = PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1]
TEMPLATES = ROOT / "templates"
FRAMEWORKS = TEMPLATES / "frameworks"
LIBRARIES = ROOT / "libraries"
DRAFT = ".opgate-draft"  # ends the name of a file that is being written

# What marks a folder as made by a tool: a cache, an environment, a build, or opgate's own output.
_PRODUCTS = [
    *(["CACHEDIR.TAG"], ["pyvenv.cfg"], ["CMakeCache.txt"]),
    *(["work/CACHEDIR.TAG"], ["run.json", "records.jsonl"]),
]


def shown(path: Path) -> str:
    """A path as a user in the working directory would write it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def write(path: Path, content: str | bytes | Iterable[bytes], private: bool = False) -> None:
    """Replace a file in one step, so that a reader never sees half of it.

    A `private` file may hold secrets, and only its owner can read it.
    """
    content = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}{DRAFT}")
    try:
        draft.touch(0o600 if private else 0o666)
        with draft.open("wb") as stream:
            stream.writelines([content] if isinstance(content, bytes) else content)
        _replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while another job or a virus scanner has the file open, which is brief."""
    for _ in range(40 * windows.IS_HOST):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.05)
    draft.replace(path)


def cached(path: Path, key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, kept in a file. One that is damaged, or has another key, is made again."""
    if (body := recalled(path, key)) is None:
        body = make()
        with suppress(OSError):  # whoever must write a result will say what is wrong with the disk
            write(path, [_seal(key, body), b"\n", body])
    return body


def recalled(path: Path, key: str) -> bytes | None:
    """What `cached` has kept under this key, if it is still whole."""
    with suppress(OSError), path.open("rb") as stream:
        first, body = stream.readline(100), stream.read()
        if first[:-1] == _seal(key, body):
            return body
    return None


class _Memo:
    """Small things that each process would otherwise work out anew, in the output folder."""

    folder: Path | None = None
    is_writable = False  # only once a run has the folder

    def recalled(self, name: str, key: str) -> bytes | None:
        return recalled(self.folder / digest(name)[:24], key) if self.folder else None

    def keep(self, name: str, key: str, body: bytes) -> None:
        if self.folder and self.is_writable:
            cached(self.folder / digest(name)[:24], key, lambda: body)

    def spare(self, name: str) -> Path | None:
        """Where a second link to a large file may be kept."""
        return self.folder / name if self.folder and self.is_writable else None


memo = _Memo()


def _seal(key: str, body: bytes) -> bytes:
    return hashlib.sha256(hashlib.sha256(body).digest() + ascii(key).encode()).hexdigest().encode()


def write_if_changed(path: Path, content: str) -> None:
    """Leave an up-to-date file alone, so that build tools do not see it as new."""
    if not path.is_file() or path.read_bytes() != content.encode():
        write(path, content)


def digest(*values: object) -> str:
    """Hash JSON-like values; anything else counts by its `repr`."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, or an empty string if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def text_digest(path: Path) -> str:
    """The same for a checkout on Windows, whose lines end otherwise."""
    if not path.is_file():
        return ""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def tree_digests(
    folder: Path, without: Iterable[Path] = (), digest: Callable[[Path], str] = file_digest
) -> dict[str, str]:
    """Hash each file below a folder, leaving out hidden folders, products and `without`."""
    skipped = {path.resolve() for path in without}
    found, seen = {}, set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        seen.add(here.resolve())
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name != "__pycache__"
            and (here / name).resolve() not in skipped | seen
            and not any(all((here / name / one).exists() for one in own) for own in _PRODUCTS)
        )
        for path in (here / name for name in sorted(names)):
            if path.resolve() not in skipped:
                found[path.relative_to(folder).as_posix()] = digest(path)
    return found
