"""No edit to opgate's own code can go unnoticed by its fingerprints."""

import shutil

import pytest

from opgate import codebase, files


@pytest.fixture
def package(tmp_path, monkeypatch):
    copy = shutil.copytree(files.PACKAGE, tmp_path / "opgate", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(files, "PACKAGE", copy)
    yield copy
    monkeypatch.undo()
    judge()


def judge():
    codebase._files.cache_clear()
    codebase.digest.cache_clear()
    return codebase.of_judge()


def test_every_folder_that_is_left_out_exists():
    for name in (*codebase.PRESENTING, *codebase.OPERATORS, *codebase.JUDGING):
        assert (files.PACKAGE / name).is_dir(), name


def test_an_edit_counts_after_its_folder_is_renamed(package):
    renamed = (package / "verify").rename(package / "elsewhere")
    before = judge()
    (renamed / "runner.py").write_text("")
    assert judge() != before


def test_a_new_folder_counts_even_if_its_name_starts_like_one_that_does_not(package):
    before = judge()
    (package / "reporting").mkdir()
    (package / "reporting/rule.py").write_text("")
    assert judge() != before


def test_an_edit_to_a_report_keeps_the_results(package):
    before = judge()
    (package / "report/html.py").write_text("")
    assert judge() == before
