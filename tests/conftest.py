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


@pytest.fixture
def open_page(browser):
    """Opens a report. The test fails if the page logs an error or asks for another file."""
    problems, pages = [], []

    def open_report(path, address="", **options):
        usual = {"offline": True, "viewport": {"width": 1280, "height": 900}}
        pages.append(page := browser.new_page(**usual | options))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda asked: asked.url == path.as_uri() or problems.append(asked.url))
        page.goto(path.as_uri() + address)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not problems
