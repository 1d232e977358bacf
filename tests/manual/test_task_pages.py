"""Every command of the task pages, as it is written there."""

import re

import pytest
import yaml
from following import follow
from harness import ROOT, need

NAVIGATION = yaml.safe_load((ROOT / "mkdocs.yml").read_text())["nav"]
(TASKS,) = (one["Tasks"] for one in NAVIGATION if "Tasks" in one)
# These two need an install and PyTorch, so they are followed where those are at hand.
ELSEWHERE = {"tutorial.md": "own/test_own_installs.py", "kernels.md": "torch/test_own_kernels.py"}


@pytest.mark.slow
@pytest.mark.parametrize("page", [one for one in TASKS if one not in ELSEWHERE])
def test_a_page_works_as_written(project, page):
    need("g++")
    assert len(follow(f"docs/{page}", project)) >= 3


def test_the_other_task_pages_are_followed_too():
    for page, test in ELSEWHERE.items():
        assert f'follow("docs/{page}", project)' in (ROOT / "tests" / test).read_text()


def test_the_manual_stays_short():
    """All of it counts, but for the operator reference and the lists of defects."""
    pages = [*ROOT.glob("docs/*.md"), *ROOT.glob("docs/keys/*.md")]
    assert sum(len(page.read_text().split()) for page in pages) < 15_000


def test_the_readme_counts_what_the_code_has():
    readme = " ".join((ROOT / "README.md").read_text().split())
    claims = re.findall(r"(\d+) (?:distinct defects )?in \[[^]]+\]\((docs/defects/\S+?)\)", readme)
    assert len(claims) == 4
    for count, page in claims:
        assert f" with {count} root causes" in (ROOT / page).read_text()
    operators = (ROOT / "docs/operators/index.md").read_text().count("[`")
    assert f"has {operators} [operators]" in readme
