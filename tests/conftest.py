"""Fixtures for the tests that run opgate as a user does."""

import shutil

import pytest

pytest.register_assert_rewrite("harness")

from harness import Project, leave_out  # noqa: E402

# These take minutes each, so they start first, and the short files even out the end.
LONGEST = ("test_matrix.py", "test_mxnet_library.py", "test_release.py", "test_torch_library.py")


def pytest_collection_modifyitems(items):
    order = {name: place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: order.get(item.path.name, len(order)))


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Makes an empty working folder. Fixtures that share a run between tests start from this."""
    base = tmp_path_factory.getbasetemp()
    return lambda name="project": Project(tmp_path_factory.mktemp(name), base)


@pytest.fixture(scope="module", autouse=True)
def _free_the_disk(tmp_path_factory):
    """A whole library's references take gigabytes, and any run can do without them."""
    yield
    for folder in tmp_path_factory.getbasetemp().glob("*/results/work/references"):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture(scope="session")
def undisturbed(new_project):
    """A plain run of `mixed_libraries`, for runs in harder circumstances to be compared with."""
    run = new_project().mixed_libraries().report().expect(1)
    assert {(one["target"], one["op"]) for one in run.bad()} == {("cpp", "abs"), ("toy", "abs")}
    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        leave_out("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)
