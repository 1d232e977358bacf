"""What is shipped has no privilege: operators and rendered modules use only what a user may."""

import re

import pytest
from harness import ROOT

from opgate import api

MANUAL = "".join(
    (ROOT / f"docs/{one}.md").read_text() for one in ("own-operators", "keys/operator")
)
DOCUMENTED = {*re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", MANUAL)))}


def test_the_manual_has_every_public_name_and_every_trait():
    assert {*api.__all__, *api.Traits.__annotations__} - DOCUMENTED == set()


@pytest.mark.parametrize(
    ("pattern", "allowed"),
    [
        ("src/opgate/ops/**/*.py", {"api", "ops"}),
        ("libraries/*/operators/*.py", {"api"}),
        ("templates/cases/*", {"api", "pytest_plugin"}),
    ],
)
def test_only_public_names_are_imported(pattern, allowed):
    text = "\n".join(path.read_text() for path in ROOT.glob(pattern))
    assert {*re.findall(r"^\s*(?:from|import) opgate\W*(\w+)", text, re.M)} == allowed
    assert {*re.findall(r"(?<![.\w])(?:dtypes|probes|sampling)\.(\w+)", text)} <= DOCUMENTED
