"""A large file's digest is kept between runs, and no edit hides behind it."""

import os
import time

import pytest

from opgate import files
from opgate.tracking import reads


@pytest.fixture
def hashed(tmp_path, monkeypatch):
    """The files that have been read for their digests."""
    found, usual = [], files.file_digest
    monkeypatch.setattr(files.memo, "folder", tmp_path / "memo")
    monkeypatch.setattr(files.memo, "is_writable", True)
    monkeypatch.setattr(files, "file_digest", lambda path: found.append(path) or usual(path))
    return found


def in_a_new_run(path):
    reads._digest.cache_clear()
    return reads.content(path)


def test_it_is_hashed_once_it_has_been_still_and_again_after_any_edit(
    tmp_path, hashed, monkeypatch
):
    (path := tmp_path / "library.so").write_bytes(bytes(1 << 20))
    first = in_a_new_run(path)
    assert in_a_new_run(path) == first and len(hashed) == 2

    monkeypatch.setattr(time, "time_ns", lambda usual=time.time_ns: usual() + 60 * 10**9)
    assert [in_a_new_run(path) for _ in range(3)] == [first] * 3 and len(hashed) == 3

    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # no minute has really passed
        with path.open("r+b") as stream:
            stream.write(b"\1")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert in_a_new_run(path) != first
