from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import (
    AWKWARD,
    SUM_CASE,
    SUM_MESSAGE,
    awkward,
    issue,
    large,
    mixed,
    record,
    run,
    target,
)

from opgate.report.junit import JUnit
from opgate.results.record import STATUSES
from opgate.results.verdict import decide


def parse(xml):
    return ElementTree.fromstring(xml.encode())


def counts(root):
    return [int(root.get(name)) for name in ("tests", "failures", "errors", "skipped")]


def is_red(root):
    return bool(root.findall(".//failure") or root.findall(".//error"))


def test_a_failure_has_its_reason_and_replay_in_the_text():
    root = parse(JUnit(mixed()).whole())
    (case,) = root.findall(".//testcase[@classname='native.sum'][failure]")
    failure = case.find("failure")
    assert case.get("name") == f"{SUM_CASE} og_sum"
    assert failure.get("message") == SUM_MESSAGE
    assert SUM_MESSAGE in failure.text
    assert f"opgate replay native '{SUM_CASE}' --call og_sum --seed 3" in failure.text


def test_what_is_not_a_plain_pass_is_visible():
    root = parse(JUnit(mixed()).whole())

    def find(classname, tag):
        return root.find(f".//testcase[@classname='{classname}']/{tag}")

    assert "Kahan summation" in find("mxnet-1.9.sum", "skipped").get("message")
    assert find("mxnet-1.9.erf", "skipped").get("message") == "no kernel on CPU"
    assert "expected ';'" in find("clang.target", "error").text
    assert "no nvcc" in find("cuda.target", "skipped").text
    assert "ops=unary,sum" in find("opgate.run", "skipped").text
    assert "attempt 1: error" in find("native.exp", "system-out").text
    tags = ("testcase", "failure", "error", "skipped")
    assert counts(root) == [len(root.findall(f".//{tag}")) for tag in tags]


def test_names_are_unique_and_split_at_the_target():
    twins = [record("linalg.qr[2]", status, "a.b") for status in ("passed", "passed", "failed")]
    cases = parse(JUnit(run(target("a.b", twins))).whole()).findall(".//testcase")
    assert len({case.get("name") for case in cases}) == 3
    assert cases[0].get("classname").rsplit(".", 1) == ["a.b", "linalg_qr"]


TARGETS = st.builds(
    target,
    records=st.lists(
        st.builds(
            record,
            status=st.sampled_from(STATUSES),
            kind=st.sampled_from([None, "not_built", "stale_issue"]),
        ),
        max_size=3,
    ),
    state=st.sampled_from(["ran", "not_run", "error"]),
    required=st.booleans(),
    issues=st.lists(st.builds(issue, stale=st.booleans()), max_size=1),
)


@settings(deadline=None)
@given(TARGETS, st.sampled_from([0, 10**6]))
def test_is_red_exactly_when_the_verdict_is_fail(only, limit):
    assert is_red(parse(JUnit(run(only)).whole(limit))) != decide(run(only)).passed


@settings(deadline=None, max_examples=50)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from(AWKWARD)))
def test_any_text_gives_well_formed_xml(text):
    assert is_red(parse(JUnit(awkward(text)).whole()))


def test_markup_stays_text_and_colours_go():
    text = parse(JUnit(awkward()).whole()).find(".//failure").text
    assert "</script><!-- <img" in text and "]]> &amp;" in text
    assert r" red  \x00\x08\r\x9b \udc80 \ufffe \u202e é 😀" in text


def test_folds_passes_first_and_keeps_the_totals():
    junit = JUnit(large(3, 2, 200, failing=0.05))
    whole, folded = parse(junit.whole()), parse(junit.whole(limit=60_000))
    failures = len(whole.findall(".//failure"))
    assert len(whole.findall(".//testcase")) == 1200
    assert len(folded.findall(".//testcase")) == failures + 6
    assert counts(folded) == counts(whole) == [1200, failures, 0, 0]


def test_folds_failures_too_if_it_must():
    xml = JUnit(large(3, 2, 200, failing=1)).whole(limit=60_000)
    assert len(xml.encode()) < 60_000
    assert counts(parse(xml)) == [1200, 1200, 0, 0]
    assert len(parse(xml).findall(".//failure")) == 6 * (10 + 1)


@pytest.mark.parametrize(
    ("name", "op", "expected", "words"),
    [
        ("native", "sum", [5, 1, 0, 0], SUM_MESSAGE),
        ("native", "erf", [1, 0, 0, 1], "erf has no binding on native"),
        ("native", "tan", [1, 0, 0, 1], "no case in this selection"),
        ("clang", "sum", [1, 0, 1, 0], "build failed"),
        ("cuda", "sum", [1, 0, 0, 1], "no nvcc"),
    ],
)
def test_one_operator(name, op, expected, words):
    xml = JUnit(mixed()).operator(name, op)
    assert counts(parse(xml)) == expected
    assert words in xml
