"""The reports of real runs, in a real browser: green, red, kept, merged and beside a baseline."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path
from statistics import median_high
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from harness import python_target
from playwright.sync_api import expect

from opgate.verify.recording import PICTURES_KEPT

pytestmark = pytest.mark.slow

BINDINGS = {
    "matmul_product": "kernels.matmul(a, b)",
    "attention": {
        "call": "kernels.attention(q, k, v)",
        "dtypes": ["float32"],
        "empty": False,
        "attrs": {"causal": [False]},
        "unsupported": {"when": "max(q.shape[2], k.shape[2]) > 300", "reason": "It is for tests."},
    },
    "tanh": "kernels.tanh(x)",
    "relu": "np.where(x > 0, x, x.dtype.type(0))",
    "negative": {"call": "-x", "backward": "-grad_out"},
    "exp": {
        "call": "np.exp(x.astype('float64')).astype(x.dtype)",
        "precision": [
            {"when": "dtype == 'float16'", "ulps": 1e7, "reason": "It is a coarse table."},
            {"when": "dtype == 'float32'", "ulps": 4e5, "reason": "It is a finer table."},
        ],
    },
}
ISSUE = {
    "id": "relu-loses-nan",
    "calls": "np.where",
    "kind": "nonfinite",
    "where": "isnan(want) & (got == 0)",
    "reason": "NaN is not above zero, so it becomes 0.",
    "witness": {"dtype": "float32", "inputs": {"x": ["nan"]}},
}
RUNS = ["green", "red", "kept", "merged"]
VIEWS = ["targets", "unchecked", "resolution", "grid", "operator", "cases", "issues"]
VIEWS += ["declarations", "coverage"]


@pytest.fixture(scope="module")
def runs(new_project):
    project, made = new_project(), {}
    setup = "if gpu is not None: raise Unavailable('no GPU')\n"
    setup += "kernels.faults.update(options.get('fault', '').split())"
    project.python_library(
        BINDINGS,
        prelude="import faulty_kernels as kernels",
        dtypes=["float16", "float32"],
        import_dirs=[str(Path(__file__).parent)],
        options=["fault"],
        setup=setup,
    )
    project.write("toy/known_issues.yaml", {"format": 1, "issues": [ISSUE]})

    def keep(name, done):
        folder = project.folder / name
        shutil.copytree(project.results, folder, ignore=shutil.ignore_patterns("work", "store"))
        made[name] = SimpleNamespace(**vars(done), folder=folder, select=done.select, bad=done.bad)
        return done

    def configure(fault):
        absent = python_target(device="gpu", required=False)
        small = python_target(ops=["tanh", "relu"])
        project.configure(
            targets={"toy": python_target(options={"fault": fault}), "small": small, "gpu": absent}
        )

    configure("none")
    keep("green", project.report().expect(0))
    assert not keep("kept", project.report().expect(0)).verified
    configure("drift")
    keep("drifted", project.report("baseline=green").expect(0))
    for number in (1, 2):
        keep(f"part{number}", project.report(f"shard={number}/2", "baseline=green").expect(0))
    keep("merged", project.opgate("merge", "part1", "part2").expect(0))
    configure("tile head scale")
    keep("red", project.report().expect(1))
    configure("none")
    return SimpleNamespace(**made, project=project)


@pytest.fixture(params=RUNS)
def run(runs, request):
    return getattr(runs, request.param)


@pytest.fixture
def show(open_page):
    return lambda run, address="": open_page(run.folder / "report.html", address)


def number(text):
    return None if text.strip() == "–" else int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))  # noqa: RUF001


def cases_listed(page):
    expect(page.locator("#cases")).to_be_visible()
    return number(page.text_content("#standing") or page.text_content("#found"))


def covered(records):
    return sum(one.get("covers", 1) for one in records)


def test_the_summary_accounts_for_every_case_once(run):
    for name in ("toy", "small"):
        own, records = run.summary["targets"][name], run.select(target=name)
        left = {reason: share["cases"] or 0 for reason, share in own["left_out"].items()}
        assert own["checked"]["cases"] + sum(left.values()) == covered(records)
        assert own["checked"]["cases"] == own["totals"]["passed"] + own["totals"]["failed"]
        assert left["known"] == own["totals"]["known"] > 0
        assert left["blunt"] == len(run.select(target=name, kind="blunt"))
    toy, gpu = (run.summary["targets"][name] for name in ("toy", "gpu"))
    assert toy["checked"]["operators"] == len(BINDINGS) and toy["left_out"]["blunt"]["cases"]
    assert toy["left_out"]["unbound"] == {"cases": None, "operators": len(toy["unbound"])}
    assert gpu["left_out"]["not_run"] == {"cases": None, "operators": len(BINDINGS)}


def test_each_figure_of_a_target_is_the_summarys_and_leads_to_its_cases(show, run):
    page = show(run, "#targets")
    expect(page.locator("h1")).to_have_text(run.summary["verdict"].upper())
    for status, count in run.summary["totals"].items():
        assert list(map(number, page.locator(f"#verdict .badge.{status}").all_inner_texts())) == (
            [count] if count else []
        )
    for name in ("toy", "small"):
        own = run.summary["targets"][name]
        for key, share in {"checked": own["checked"], **own["left_out"]}.items():
            row = page.locator(f"article[data-target={name}] [data-share={key}]")
            found = [number(row.locator(cell).inner_text()) for cell in (".cases", ".operators")]
            assert found == [share["cases"], share["operators"]], (name, key)
            if share["cases"]:
                row.locator(".cases a").click()
                assert cases_listed(page) == share["cases"], (name, key)
                page.go_back()


def test_what_was_not_checked_leads_to_its_operators_and_cases(show, run):
    page, left = show(run), run.summary["targets"]["toy"]["left_out"]
    for reason in ("limit", "known", "blunt"):
        page.click("nav >> text=Targets")
        page.click(f"article[data-target=toy] [data-share={reason}] .operators a")
        card = page.locator(f"[data-target=toy][data-left={reason}]")
        expect(card.locator("summary").first).to_be_focused()
        assert len({*card.locator(".names a").all_text_contents()}) == left[reason]["operators"]
        links = card.locator("td:first-child a").all()
        assert sum(number(one.inner_text()) for one in links) == left[reason]["cases"]
        for one in links[:4]:
            wanted = number(one.inner_text())
            one.click()
            assert cases_listed(page) == wanted
            page.go_back()
    unbound = page.locator("[data-target=toy][data-left=unbound] a").all_text_contents()
    assert unbound == run.summary["targets"]["toy"]["unbound"]
    expect(page.locator("[data-target=gpu][data-left=not_run]")).to_contain_text("did not run")


def test_the_weakest_checks_come_first_and_stand_out(show, run):
    page = show(run, "#resolution?target=toy")
    first = page.locator(".resolutions tbody tr").first
    expect(first).to_have_attribute("data-op", "exp")
    expect(first.locator("[data-dtype=float16]")).to_have_class("cell blunt")
    expect(first.locator("[data-dtype=float32]")).to_have_class("cell weak")
    assert min(one.get("resolution", 1) for one in run.select(target="toy", op="exp")) > 0.01
    own = [one for one in run.select(target="toy", op="exp") if "[float32" in one["case"]]
    typical = median_high(one["resolution"] for one in own if "resolution" in one)
    expect(first.locator("[data-dtype=float32] .typical")).to_have_text(f"{100 * typical:.2g}%")
    gradient = page.locator("[data-op=negative][data-check=gradient] [data-dtype=float32]")
    expect(gradient).to_have_class("cell sharp")
    weak = page.locator(".resolutions :is(.weak, .blunt)").count()
    assert page.inner_text("#resolution [role=status]").startswith(f"In {weak} of ")


def test_one_operator_across_targets(show, run):
    page = show(run, "#grid")
    page.click(".grid th >> text=tanh")
    view = page.locator("#operator")
    for phrase in ("tanh(x: T) -> out: real", "5 ULP", "of x", "gpu: optional", "no backward pass"):
        expect(view).to_contain_text(phrase)
    for name in ("toy", "small"):
        cells = view.locator(f".matrix [data-target={name}]")
        for status in ("passed", "failed", "skipped"):
            shown = sum(map(number, cells.locator(f".{status}").all_inner_texts()))
            assert shown == covered(run.select(target=name, op="tanh", status=status))
    passed = run.select(target="small", op="tanh", status="passed")
    bins = view.locator("[data-target=small] .bin").evaluate_all(
        "all => all.map(x => +x.dataset.count)"
    )
    assert sum(bins) == len(passed)
    nearest = max(one.get("error_ratio", 0) for one in run.select(op="tanh", status="passed"))
    expect(view.locator(".by-ratio .ratio").first).to_contain_text(f"{nearest:.3f}")
    page.select_option("#operator [name=op]", "relu")
    expect(view.locator(".cause .name")).to_have_text([ISSUE["id"]])
    page.select_option("#operator [name=op]", "attention")
    expect(view.locator(".declared")).to_contain_text("It is for tests.")
    page.select_option("#operator [name=op]", "sum")
    expect(view.locator(".absent")).to_contain_text("toy: unbound")


def test_a_known_issue_says_what_it_hides(show, run):
    page = show(run, "#issues?op=relu")
    known = run.summary["totals"]["known"]
    expect(page.locator("#issues .where")).to_have_text(
        f"hides {known} cases, {known} of them of relu"
    )
    expect(page.locator("#issues .issue")).to_contain_text("float32, x=[nan]")
    page.locator("#issues dd a").first.click()
    assert cases_listed(page) == run.summary["targets"]["toy"]["totals"]["known"]


def test_a_known_issues_command_writes_its_reproducer(show, runs):
    command = show(runs.green, "#issues").inner_text("#issues .replay code")
    runs.project.run("sh", "-c", command).expect(0)
    assert "should be" in runs.project.run("python", "relu-loses-nan.py").expect(1).output


def test_kept_results_give_the_same_page(show, runs):
    def texts(run):
        page = show(run)
        for view in VIEWS:
            page.click(f"nav [href='#{view}']")
            expect(page.locator(f"#{view}")).to_be_visible()
            yield page.inner_text("main")

    assert list(texts(runs.kept)) == list(texts(runs.green))
    assert (runs.kept.folder / "summary.md").read_text() == (
        runs.green.folder / "summary.md"
    ).read_text()


@pytest.mark.parametrize("name", ["drifted", "merged"])
def test_lost_accuracy_shows_before_it_fails(show, runs, name):
    def ratios(run):
        own = run.select(target="toy", status="passed")
        return {one["case"]: one.get("error_ratio", 0) for one in own}

    was, now = ratios(runs.green), ratios(getattr(runs, name))
    page = show(getattr(runs, name))
    page.click("text=Passing cases, by how far")
    case = page.locator("#list .case").first.inner_text()
    assert now[case] - was[case] == pytest.approx(max(now[x] - was[x] for x in now), abs=0.002)
    shown = page.locator("#list .ratio").first.inner_text().split(" → ")
    assert list(map(float, shown)) == pytest.approx([was[case], now[case]], abs=0.001)
    page.evaluate("location.hash = '#operator?op=tanh'")
    expect(page.locator(".by-rise .case").first).to_have_text(case)
    expect(page.locator("[data-dtype=float32] [data-target=toy] .before")).to_be_attached()


@pytest.mark.parametrize("view", [*VIEWS, "operator?op=attention"])
def test_every_view_fits_1280_pixels(show, run, view):
    page = show(run, f"#{view}")
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.locator("section:visible").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 1280
    widths = page.locator("td:visible").evaluate_all("all => all.map(x => x.offsetWidth)")
    assert min(widths, default=50) >= 50


def test_the_keyboard_alone_reaches_a_picture(show, runs):
    page = show(runs.red)

    def press_on(text):
        for _ in range(100):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").startswith(text):
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reached {text}")

    press_on("Operators")
    expect(page.locator("#grid h2")).to_be_focused()
    press_on("attention")
    expect(page.locator("#operator h2")).to_be_focused()
    press_on(f"{len(runs.red.bad(op='attention'))} failed")
    expect(page.locator("#list .picture").first).to_be_visible()


def told(run, op):
    """What the terminal, JUnit and the Markdown summary each say of an operator's failures."""
    junit = ElementTree.parse(run.folder / "junit.xml").findall(f".//*[@name='toy.{op}']//failure")
    texts = [run.output, (run.folder / "summary.md").read_text()]
    first = (re.search(rf"(?s)FAILED  toy  {op}\[.*?replay:", text)[0] for text in texts)
    return [*first, "\n".join(one.get("message") for one in junit)]


def marked(picture, axis):
    marks = picture.locator(f"[data-axis='{axis}'] .wrong")
    return marks.evaluate_all("all => all.map(x => [+x.dataset.from, +x.dataset.to])")


def test_a_fault_in_the_last_tile(show, runs):
    for text in told(runs.red, "matmul_product"):
        assert re.search(r"all wrong values have index (64|128|256)( or more| \(the last)", text)
    page = show(runs.red, "#cases?op=matmul_product&status=bad")
    first = page.locator("#list .record").first
    shape = re.search(r"of shape (\S+)\.", first.inner_text())[1].split("×")  # noqa: RUF001
    last, length = len(shape) - 1, int(shape[-1])
    expect(first.locator(".pattern")).to_contain_text(f"index {length // 64 * 64} ")
    expect(first.locator(".pattern")).to_contain_text(f"on axis {last}")
    spans = marked(first, last)
    assert (spans[0][0], spans[-1][1]) == (length // 64 * 64, length - 1)
    assert marked(first, last - 1)[0][0] == 0


def test_a_fault_in_one_head(show, runs):
    for text in told(runs.red, "attention"):
        assert re.search(r"all wrong values have index 1( \(the last\))? on axis 1", text)
    first = show(runs.red, "#cases?op=attention&status=bad").locator("#list .record").first
    assert marked(first, 1) == [[1, 1]] and len(marked(first, 3)) > 4
    expect(first.locator(".plane figcaption")).to_contain_text("Axis 1 down")


def test_a_fault_in_the_scale_of_the_whole_output(show, runs):
    for text in told(runs.red, "tanh"):
        assert "the error is a uniform +2.0%" in text
    first = show(runs.red, "#cases?op=tanh&status=bad").locator("#list .record").first
    expect(first).to_contain_text("the error is a uniform +2.0%")
    crosses = first.locator(".cross").evaluate_all(
        "all => all.map(x => [+x.dataset.x, +x.dataset.y])"
    )
    # They lie on one rising line. In SVG, y grows downwards.
    (x0, y0), *between, (x1, y1) = sorted(crosses)
    assert len(between) > 10 and x1 - x0 > 200 and y0 - y1 > 100
    assert all(abs(y - y0 - (x - x0) * (y1 - y0) / (x1 - x0)) < 6 for x, y in between)


def test_pictures_are_few_and_small(runs):
    pictured = [one for one in runs.red.records if "picture" in one]
    assert len(runs.red.bad(op="tanh")) > PICTURES_KEPT
    assert max(Counter(one["op"] for one in pictured).values()) == PICTURES_KEPT
    assert max(len(json.dumps(one["picture"])) for one in pictured) < 5000
    assert not any("picture" in one for one in runs.green.records)
