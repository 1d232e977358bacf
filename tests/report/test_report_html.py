"""The HTML report, in a real browser."""

import pytest
from playwright.sync_api import expect
from report_samples import AWKWARD, SUM_CASE, awkward, large, mixed, passes, record, run, target

from opgate.report.html import report_html
from opgate.text import clean

pytestmark = pytest.mark.slow


@pytest.fixture
def show(browser, tmp_path):
    """Opens a run's report. The test fails if the page logs an error or asks for another file."""
    path = tmp_path / "report.html"
    problems, pages = [], []

    def open_report(sample, address="", **options):
        path.write_text(report_html(sample), encoding="utf-8")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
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


def listed(page):
    return page.locator(".record .case")


def cells(page, op):
    return page.locator(f".grid tr:has(> th a:text-is('{op}')) .cell")


def test_all_but_the_cases_shows_without_scripts(show):
    page = show(mixed(), java_script_enabled=False)
    expected = {
        "verdict": ["FAIL", "native: 1 case failed (sum)", "covers only ops=unary,sum"],
        "targets": ["expected ';'", "failed after 2.5 s: logs/clang.2.log", "g++ 12.2", "x86-64"],
        "issues": ["stale", "Kahan", "any(isinf(x))", "[inf, 1]", "mxnet-1.9: explains 1 case"],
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
    page = show(run())
    expect(page.locator("#verdict")).to_contain_text("no case ran")
    expect(page.locator("#found")).to_have_text("0 of 0 results")


def test_cells_differ_by_more_than_colour(show):
    page = show(mixed())
    expect(cells(page, "erf")).to_have_text(["unbound", "skipped", "not run", "not run"])
    expect(cells(page, "sum").first.locator("small")).to_have_text("0.40")
    signs = page.locator(".cell").evaluate_all(
        "cells => cells.map(cell => [cell.className, getComputedStyle(cell, '::before').content])"
    )
    assert len(dict(signs)) == len(set(dict(signs).values())) == 7


def test_a_cell_leads_to_its_failure(show):
    page = show(mixed())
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
    page = show(sample, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == failure.replay(flags)


def test_filters_and_search(show):
    page = show(mixed())
    for name, value, count in [
        ("status", "bad", 3),
        ("status", "flaky", 1),
        ("status", "skipped", 1),
        ("target", "mxnet-1.9", 15),
        ("family", "reduction", 15),
        ("call", "mx.nd.sum", 2),
        ("mode", "hybridized", 2),
        ("issue", "sum-inf", 1),
    ]:
        page.select_option(f"[name={name}]", value)
        expect(page.locator("#found")).to_have_text(f"{count} of 35 results")
        page.click("#clear")

    page.fill("[name=q]", "FLOAT16 worst")
    expect(listed(page)).to_have_text([SUM_CASE])
    page.fill("[name=q]", "bad pointer")
    page.reload()
    expect(listed(page)).to_have_text(["log[float64,0]"])
    page.click("#clear")
    page.select_option("[name=order]", "ratio")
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
    page = show(awkward())
    page.locator("a.cell").first.click()
    expect(page.locator("#found")).to_have_text("4 of 4 results")
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    for place in (".record .case", ".record pre", "#targets h3", "#issues .prose", "#partial code"):
        assert page.locator(place).first.text_content() == clean(AWKWARD)
    page.locator("#unchecked td a").click()
    expect(page.locator("#found")).to_have_text("1 of 4 results")


@pytest.mark.parametrize("sample", [mixed(), awkward("w" * 300)], ids=["mixed", "long names"])
def test_fits_a_narrow_screen(show, sample):
    page = show(sample, viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_half_a_million_results(show, tmp_path):
    sample = large(300, 10, 167, failing=0.05)
    failures = [each for result in sample.targets for each in result.records if each.bad]
    page = show(sample, "#cases?status=bad")
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    expect(page.locator("#found")).to_have_text(f"{len(failures):,} of 501,000 results")
    page.fill("#page", "99999")
    page.press("#page", "Enter")
    expect(listed(page).last).to_have_text(failures[-1].case)
