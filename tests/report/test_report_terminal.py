from pathlib import Path

from report_samples import SUM_CASE, SUM_MESSAGE, awkward, mixed, record, run, target

from opgate.report.terminal import closing, describe


def test_describes_a_wrong_answer():
    failure = record(SUM_CASE, "failed", message=SUM_MESSAGE, mode="eager")
    assert describe(failure, ["--seed", "1"]).splitlines() == [
        f"FAILED  native  {SUM_CASE}",
        f"  {SUM_MESSAGE}",
        "  call: og_sum (eager)",
        f"  replay: opgate replay native '{SUM_CASE}' --call og_sum --seed 1",
    ]


def test_describes_a_crash_by_the_end_of_its_output():
    stderr = "".join(f"line {number}\n" for number in range(100)) + "x" * 10_000
    text = describe(record(status="error", signal="SIGSEGV", stderr=stderr), [])
    assert "signal: SIGSEGV" in text and "| line 99" in text
    assert "line 50" not in text and len(text) < 1000


def test_closing_covers_every_target_and_ends_with_the_verdict():
    text = closing(mixed(), Path("out"))
    assert "1 flaky  (2 operators verified now, 2 kept)" in text
    assert "left out: 0 skipped cases, 0 known failures, 1 unbound operator\n" in text
    assert "left out: 40 skipped cases, 1 known failure, 0 unbound operators" in text
    assert "cuda       optional, and did not run: no nvcc; install CUDA" in text
    assert "3 | return x" in text and "logs/clang.2.log" in text
    assert "Partial run, covering only: ops=unary,sum\nVerdict: FAIL\n  native: 1 case" in text
    assert text.endswith(f"Report: {Path('out/report.html')}")


def test_closing_spreads_its_failures():
    cases = [f"op{op}[{size}]" for op in range(9) for size in range(9)]
    targets = [target(name, [record(case, "failed", name) for case in cases]) for name in "abc"]
    text = closing(run(*targets), Path())
    shown = [line.split()[1:] for line in text.splitlines() if line.startswith("FAILED")]
    assert {name for name, _ in shown} == set("abc")
    assert len({case.partition("[")[0] for _, case in shown}) == len(shown) == 5
    assert "and 238 more" in text


def test_no_text_can_drive_the_terminal():
    assert closing(awkward(), Path("\x1b[2J")).replace("\n", "").isprintable()
