"""Known issues are told by root cause, and those that accept any answer are pointed out."""

import re
from dataclasses import replace
from pathlib import Path

from report_samples import issue, run, target

from opgate.report.html import report_html
from opgate.report.summary import summarize
from opgate.report.terminal import closing

RUN = run(
    target(
        issues=[
            replace(issue("last-digit"), minor=True),
            replace(issue("sum-add"), cause="overwrites", any_answer=True),
            replace(issue("scratch"), arbitrary="It is never written."),
            replace(issue("flip-add"), cause="overwrites", minor=True),
        ]
    )
)


def test_the_page_groups_by_cause_with_the_minor_ones_last():
    cards = re.findall(r'<details class="cause"(.*?)\n</details>', report_html(RUN), re.S)
    names = [re.search('<b class="name">(.*?)</b>', card)[1] for card in cards]
    assert names == ["overwrites", "scratch", "last-digit"]
    assert "sum-add" in cards[0] and "flip-add (minor)" in cards[0]
    assert ["Any answer is accepted" in card for card in cards] == [True, False, False]
    assert ["It is never written." in card for card in cards] == [False, True, False]
    assert [">minor<" in card for card in cards] == [False, False, True]


def test_the_summary_counts_them():
    (own,) = summarize(RUN)["targets"].values()
    assert own["known_issues"] == {
        "entries": 4,
        "causes": 3,
        "minor": 2,
        "arbitrary": ["scratch"],
        "any_answer": ["sum-add"],
    }


def test_the_terminal_names_those_that_accept_any_answer():
    assert "any answer is accepted by 1 known issue: sum-add" in closing(RUN, Path("results"))
    assert "any answer" not in closing(run(target(issues=[issue()])), Path("results"))
