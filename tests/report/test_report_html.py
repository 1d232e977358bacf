"""The HTML report, in a real browser."""

import pytest
from playwright.sync_api import expect
from report_samples import (
    AWKWARD,
    SUM_CASE,
    awkward,
    issue,
    large,
    mixed,
    passes,
    record,
    run,
    target,
)

from opgate.report.columns import PICTURES_SHOWN
from opgate.report.html import report_html
from opgate.results.picture import Picture
from opgate.results.record import Worst
from opgate.results.run import Covered
from opgate.text import clean

pytestmark = pytest.mark.slow


@pytest.fixture
def show(open_page, tmp_path):
    def open_report(sample, address="", **options):
        (path := tmp_path / "report.html").write_text(report_html(sample), encoding="utf-8")
        return open_page(path, address, **options)

    return open_report


def listed(page):
    return page.locator(".record .case")


def cells(page, op):
    return page.locator(f".grid tr:has(> th a:text-is('{op}')) .cell")


def test_what_needs_no_single_record_shows_without_scripts(show):
    page = show(mixed(), java_script_enabled=False)
    expected = {
        "verdict": ["FAIL", "native: 1 case failed (sum)", "covers only ops=unary,sum"],
        "targets": ["expected ';'", "failed after 2.5 s: logs/clang.2.log", "g++ 12.2", "x86-64"],
        "issues": ["stale", "Kahan", "any(isinf(x))", "[inf, 1]", "It hides 1 case"],
        "declarations": ["gives floats", "Its docs.", "mx.nd.max"],
        "unchecked": ["no nvcc; install CUDA", "no binding", "40 cases", "no kernel on CPU"],
        "cases": ["needs JavaScript"],
    }
    for section, phrases in expected.items():
        text = " ".join(page.locator(f"#{section}").text_content().split())
        assert [phrase for phrase in phrases if phrase not in text] == []


def test_a_pass_names_the_targets_that_did_not_run(show):
    absent = target("cuda", state="not_run", required=False)
    page = show(run(target(records=passes("native", "exp")), absent))
    expect(page.locator("h1")).to_have_text("PASS")
    expect(page.locator("#verdict")).to_contain_text("Not run: cuda")


def test_an_empty_run(show):
    page = show(run(), "#cases")
    expect(page.locator("#verdict")).to_contain_text("no case ran")
    expect(page.locator("#found")).to_have_text("0 of 0 results")


def test_cells_differ_by_more_than_colour(show):
    page = show(mixed(), "#grid")
    expect(cells(page, "erf")).to_have_text(["unbound", "skipped", "not run", "not run"])
    expect(cells(page, "sum").first.locator("small")).to_have_text("0.40")
    signs = page.locator(".cell").evaluate_all(
        "cells => cells.map(cell => [cell.className, getComputedStyle(cell, '::before').content])"
    )
    assert len(dict(signs)) == len(set(dict(signs).values())) == 7


def test_a_cell_leads_to_its_failure(show):
    page = show(mixed(), "#grid")
    cells(page, "sum").first.click()
    expect(page.locator("#found")).to_have_text("5 of 35 results")
    first = page.locator(".record").first
    expect(first).to_be_in_viewport()
    expect(first.locator("dd")).to_have_text(["out[2]", "14", "16", "exact", "1 of 3", "value"])


def test_a_crash_shows_its_signal_output_and_attempts(show):
    page = show(mixed(), "#cases?target=native&status=error")
    for phrase in ("SIGSEGV", "bad pointer in log_f32", "earlier attempt 1"):
        expect(page.locator(".record").get_by_text(phrase).first).to_be_visible()


@pytest.mark.parametrize("case", [SUM_CASE, "exp[it's $(x) é]", "plain"])
def test_copies_the_same_replay_command_as_the_terminal(show, case):
    failure = record(case, "failed", mode="eager")
    flags = ["--configfile", "my config.yaml", ""]
    sample = run(target(records=[failure]), replay_flags=flags)
    page = show(sample, "#cases", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == failure.replay(flags)


def test_filters_and_search(show):
    page = show(mixed(), "#cases")
    for name, value, count in [
        ("status", "bad", 3),
        ("status", "flaky", 1),
        ("status", "skipped", 1),
        ("target", "mxnet-1.9", 15),
        ("family", "reduction", 15),
        ("call", "mx.nd.sum", 2),
        ("mode", "hybridized", 2),
        ("issue", "sum-inf", 1),
        ("dtype", "float16", 2),
        ("left", "not_run", 1),
    ]:
        page.select_option(f"#cases [name={name}]", value)
        expect(page.locator("#found")).to_have_text(f"{count} of 35 results")
        page.click("#clear")
        expect(page.locator("#found")).to_have_text("35 of 35 results")

    page.fill("#cases [name=q]", "FLOAT16 worst")
    expect(listed(page)).to_have_text([SUM_CASE])
    page.fill("#cases [name=q]", "bad pointer")
    page.reload()
    expect(listed(page)).to_have_text(["log[float64,0]"])
    page.click("#clear")
    expect(page.locator("#found")).to_have_text("35 of 35 results")
    page.select_option("#cases [name=order]", "ratio")
    expect(page.locator(".ratio").first).to_have_text("0.400")


def test_paging_reaches_every_failure(show):
    sample = large(2, 1, 60, failing=0.5)
    page = show(sample, "#cases?status=bad")
    seen = listed(page).all_text_contents()
    while page.is_enabled("#next"):
        page.click("#next")
        seen += listed(page).all_text_contents()
    assert seen == [each.case for each in sample.targets[0].records if each.bad]


def test_any_text_stays_text(show):
    page = show(awkward(), "#grid")
    page.locator("a.cell").first.click()
    expect(page.locator("#found")).to_have_text("4 of 4 results")
    for place in (".record .case", ".record pre", "#targets h3", "#issues .prose", "#partial code"):
        assert page.locator(place).first.text_content() == clean(AWKWARD)
    page.click("nav >> text=Not checked")
    page.click("[data-left=limit] summary")
    page.click("[data-left=limit] td > a")
    expect(page.locator("#found")).to_have_text("1 of 4 results")
    page.click("#list >> text=All about")
    expect(page.locator("#operator .signature")).to_have_text(clean(AWKWARD))
    expect(page.locator("#operator .cause")).to_have_count(1)
    page.click("nav >> text=Resolution")
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 3


@pytest.mark.parametrize("sample", [mixed(), awkward("w" * 300)], ids=["mixed", "long names"])
def test_fits_a_narrow_screen(show, sample):
    page = show(sample, viewport={"width": 360, "height": 700}, color_scheme="dark")
    for tab in page.locator("nav a").all():
        tab.click()
        expect(tab).to_have_attribute("aria-current", "page")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, tab.inner_text()


def test_no_column_of_the_coverage_is_crushed(show):
    listed = [Covered(["mx.nd.sum"], "verified"), Covered(["mx.np.var"], "excluded", reason="Why.")]
    page = show(run(target(records=[record()], coverage=listed)), "#coverage")
    widths = page.locator("#coverage td").evaluate_all("all => all.map(x => x.offsetWidth)")
    assert len(widths) > 8 and min(widths) > 100


def test_known_issues_are_found_by_operator_and_by_word(show):
    issues = [issue(f"{op}-issue") for op in ("exp", "sum")]
    known = [record(f"{one.id[:3]}[float32,3]", "known", issues=[one.id]) for one in issues]
    page = show(run(target(records=known, issues=issues)), "#issues?op=sum")
    expect(page.locator(".cause:visible .name")).to_have_text(["sum-issue"])
    page.select_option("#issues [name=op]", "")
    page.fill("#issues [name=q]", "kahan EXP-issue")
    page.reload()
    expect(page.locator(".cause:visible .name")).to_have_text(["exp-issue"])


def test_pictures_are_capped_and_shared_among_operators(show):
    worst = Worst("out", [0], "1", "2", "0", 1, 8)
    picture = Picture("out", [8], ["90000000"], [], [], [(2.0, -1.0, True)])
    failures = [
        record(f"op{op}[{n}]", "failed", worst=worst, picture=picture)
        for op in range(PICTURES_SHOWN)
        for n in range(2)
    ]
    page = show(run(target(records=failures)), f"#cases?op=op{PICTURES_SHOWN - 1}")
    expect(page.locator(".record")).to_have_count(2)
    expect(page.locator(".picture")).to_have_count(1)


@pytest.mark.parametrize("failing", [0.05, 1])
def test_half_a_million_results(show, tmp_path, failing):
    sample = large(300, 10, 167, failing)
    failures = [each for result in sample.targets for each in result.records if each.bad]
    page = show(sample, "#cases?status=bad")
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    expect(page.locator("#found")).to_have_text(f"{len(failures):,} of 501,000 results")
    expect(page.locator(".record .prose").first).to_have_text(failures[0].message)
    page.fill("#page", "99999")
    page.press("#page", "Enter")
    expect(listed(page).last).to_have_text(failures[-1].case)
    told = failures[-1].message if failing < 1 else "records.jsonl has it"
    expect(page.locator(".record").last).to_contain_text(told)
