"""A library's bindings and known issues are cached, and the cache never outlives an edit."""

import os

import pytest
from harness import replace_once

from opgate.library import caching
from opgate.library import load as libraries

ISSUE = {
    "id": "abs",
    "calls": "np.abs",
    "kind": "value",
    "where": "x < -1",
    "reason": "wrong",
    "witness": {"dtype": "float32", "inputs": {"x": [-2]}},
}


@pytest.fixture
def folder(project):
    project.python_library()
    return project.write("toy/known_issues.yaml", {"format": 1, "issues": [ISSUE]}).parent


def entries(library):
    bodies = {op: [one.bodies for one in own] for op, own in library.bindings.items()}
    return bodies, [one.entry for one in library.issues]


def edit_unseen_by_time(path, old, new):
    before = path.stat()
    replace_once(path, old, new)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_unchanged_library_is_not_rendered_again(folder, tmp_path, monkeypatch):
    caching.write(tmp_path, first := libraries.load(folder))
    monkeypatch.delattr(libraries, "read_bindings")
    assert entries(libraries.load(folder, tmp_path)) == entries(first)


@pytest.mark.parametrize(
    "edit",
    [
        lambda folder: edit_unseen_by_time(folder / "bindings.yaml", "np.sqrt", "np.cbrt"),
        lambda folder: edit_unseen_by_time(folder / "known_issues.yaml", "< -1", "< -2"),
        lambda folder: (folder / "known_issues.yaml").unlink(),
    ],
)
def test_an_edit_is_seen(folder, tmp_path, edit):
    caching.write(tmp_path, first := libraries.load(folder))
    edit(folder)
    assert entries(libraries.load(folder, tmp_path)) == entries(libraries.load(folder))
    assert entries(libraries.load(folder)) != entries(first)


def test_a_library_that_changed_while_it_was_loaded_is_not_cached(folder, tmp_path):
    library = libraries.load(folder)
    replace_once(folder / "bindings.yaml", "np.sqrt", "np.cbrt")
    caching.write(tmp_path, library)
    assert not list(tmp_path.iterdir())
