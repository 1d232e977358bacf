"""The manual as a site: its search works, and a broken link or a stale page is refused."""

import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import ROOT, replace_once
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def copy(project):
    for name in ("README.md", "CHANGELOG.md", "mkdocs.yml"):
        shutil.copy(ROOT / name, project.folder)
    shutil.copytree(ROOT / "docs", project.folder / "docs")
    (project.folder / "examples").symlink_to(ROOT / "examples")
    return project


def test_search_finds_a_page_and_a_broken_link_fails_the_build(copy, browser):
    copy.run("mkdocs", "build").expect(0)
    handler = partial(SimpleHTTPRequestHandler, directory=copy.folder / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser.new_page() as page:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/index.html")
        page.fill("[name=q]", "racecheck")
        page.press("[name=q]", "Enter")
        found = page.locator("#mkdocs-search-results a[href*='platforms.html']").first
        expect(found).to_be_visible(timeout=60_000)
        server.shutdown()

    replace_once(copy.folder / "docs/verdicts.md", "## Resolution", "## Sharpness")
    assert "#resolution" in copy.run("mkdocs", "build").expect(1).output


def test_a_stale_page_is_refused(copy):
    replace_once(copy.folder / "docs/operators/unary.md", "## log1p\n", "## log2p\n")
    (copy.folder / "docs/defects/jax.md").unlink()
    done = copy.run(sys.executable, "docs/tools/generate.py", "--check").expect(1)
    assert done.output.endswith("run `make docs`: defects/jax.md, operators/unary.md\n")
