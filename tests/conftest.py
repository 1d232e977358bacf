"""Fixtures for the tests that run opgate as a user does."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import Project  # noqa: E402


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Makes an empty working folder. Fixtures that share a run between tests start from this."""
    base = tmp_path_factory.getbasetemp()
    return lambda name="project": Project(tmp_path_factory.mktemp(name), base)


@pytest.fixture
def project(new_project):
    return new_project()
