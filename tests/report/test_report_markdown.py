"""`summary.md`, as a CommonMark parser reads it."""

from markdown_it import MarkdownIt
from report_samples import SUM_MESSAGE, awkward, large, mixed, passes, run, target

from opgate.report.markdown import summary_markdown
from opgate.text import clean

MARKUP = "``` `x` | <img src=x> [a](http://b) @team #12 *c* ~~d~~ $e$\n\n# f\n````\n| g |"


def tokens(sample):
    blocks = MarkdownIt("commonmark").enable("table").parse(summary_markdown(sample))
    return [one for block in blocks for one in block.children or [block]]


def test_a_pass_says_what_it_is_worth():
    text = summary_markdown(run(target(records=passes("native", "exp", "log"), unbound=["erf"])))
    assert text.startswith("## opgate: PASS\n")
    assert "| `native` | 8 in 2 operators | 0 | 1 operator | 0 | 0 | 0 | 0 |" in text


def test_a_failure_has_its_reasons_and_its_first_cases():
    text = summary_markdown(mixed())
    assert text.startswith("## opgate: FAIL (partial run)\n")
    assert "- `native: 1 case failed (sum)`" in text and SUM_MESSAGE in text
    assert "| `mxnet-1.9` | 13 in 4 operators | 0 | 0 | 40 | 1 | 0 | 0 |" in text


def test_any_text_stays_in_code():
    found, plain = tokens(awkward(MARKUP)), tokens(awkward("plain"))
    assert [one.type for one in found] == [one.type for one in plain]
    assert [one.content for one in found if one.type == "text"] == [
        one.content for one in plain if one.type == "text"
    ]
    assert " ".join(clean(MARKUP).split()) in [one.content for one in found]


def test_it_fits_a_comment_on_a_pull_request():
    for sample in (large(3, 200, 5, failing=1), awkward("w" * 100_000)):
        assert len(summary_markdown(sample)) < 60_000
