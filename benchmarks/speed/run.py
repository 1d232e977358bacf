"""Measures the speed table of docs/measurements.md. Run it on a quiet machine, in `.venv`.

    python benchmarks/speed/run.py FOLDER [small] [targets] [edits] [default] [streams] [page]

`small` sets opgate beside plain pytest. `targets` verifies the native library on one target and on
four. `edits` saves a C file. `default` is `make report` in a copy of this checkout: cold, with
nothing to do, and with one operator to rerun. `streams` merges and compares two million records.
`page` opens a report in Chromium.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import small_cases
import yaml
from edits import edits
from streams import streams
from timed import Cost, timed

ROOT = Path(__file__).resolve().parents[2]
# The witness of this known issue is an input that the cases have too, so without it they fail.
FAILING_OP, ITS_ISSUE = "sequence_mask", "sequence-mask-value-is-float32"


def snakemake(
    folder: Path, *words: str, root: Path = ROOT, status: int = 0, own_ccache: bool = True
) -> Cost:
    command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "--cores=8", *words]
    # An empty compiler cache, or a cold build would not be one.
    env = {"CCACHE_DIR": str(folder / "results/work/ccache")} if own_ccache else {}
    env["PYTHONPATH"] = str(root / "src")
    return timed(command, folder, env, status)


def cold(folder: Path, root: Path = ROOT) -> Cost:
    """A run that finds the Python environment made, and nothing else."""
    if not (folder / "results/work/environments").exists():
        snakemake(folder, "results/ops/mxnet/negative.xml", root=root)
    for path in [*folder.glob("results/*"), *folder.glob("results/work/*")]:
        if path.name not in ("work", "environments"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return snakemake(folder, "report", root=root)


def cases_run(folder: Path) -> int:
    totals = json.loads((folder / "results/summary.json").read_bytes())["totals"]
    return sum(totals.values()) - totals["skipped"]


def median(costs: list[Cost]) -> Cost:
    return sorted(costs)[len(costs) // 2]


def small(folder: Path, repeats: int) -> None:
    ours = {}
    for cases in (7_000, 70_000):
        small_cases.write(folder, cases)
        ours[cases] = cold(folder)
        print(f"opgate, {cases_run(folder):,} cases, cold: {ours[cases]}", flush=True)
    print(f"ten times the cases: {ours[70_000].seconds / ours[7_000].seconds:.1f} times the time")
    reseeded = snakemake(folder, "report", "--config", "seed=1")
    print(f"opgate, {cases_run(folder):,} cases at a new seed: {reseeded}", flush=True)

    (python,) = folder.glob("results/work/environments/*/*/bin/python")
    peer = folder / "peer"
    packages = ["pytest", "pytest-xdist", "--target", peer / "packages"]
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--compile-bytecode"]
    subprocess.run([*install, "--python", python, *packages], check=True)
    count = small_cases.write_peer(peer, folder / "results/records.jsonl")
    command = [python, "-m", "pytest", "-q", "-n2", "--junitxml=junit.xml", "test_operators.py"]
    cost = timed(command, peer, {"PYTHONPATH": str(peer / "packages")})
    ratio = cost.seconds / reseeded.seconds
    print(f"pytest with xdist, {count:,} cases: {cost}; {ratio:.1f} times opgate's", flush=True)


def targets(folder: Path, repeats: int) -> None:
    """GCC and Clang, each with two schedules, which add up long sums in other orders."""
    manual = {"manual": {"file": str(ROOT / "configs/manual-schedule.yaml")}}
    config = {
        "builds": {name: {"library": "native", "toolchain": name} for name in ("host", "clang")},
        "targets": {name: {"build": name, "variants": manual} for name in ("host", "clang")},
    }
    (folder / "config.yaml").write_text(yaml.dump(config))
    snakemake(folder, "report", "--config", "ops=negative", own_ccache=False)
    costs = []
    for only in ("host", "all"):
        for name in ("store", "cases", "work/references", "work/chosen", "work/derived"):
            shutil.rmtree(folder / "results" / name, ignore_errors=True)
        costs.append(snakemake(folder, "report", "--config", f"only={only}", own_ccache=False))
        print(f"native, only={only}, {cases_run(folder):,} cases: {costs[-1]}", flush=True)
    print(f"four targets: {costs[1].cpu_seconds / costs[0].cpu_seconds:.2f} times one's CPU time")


def default(folder: Path, repeats: int) -> None:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    for name in filter(None, tracked.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    print(f"cold: {cold(folder, folder)}; {cases_run(folder):,} cases", flush=True)
    kept = sum(one.stat().st_size for one in folder.glob("results/work/references/*"))
    print(f"its references take {kept / 2**30:.1f} GiB")
    (folder / "bare.smk").write_text("rule nothing:\n    input: []\n")
    bare = [sys.executable, "-m", "snakemake", "-s", "bare.smk", "--cores=8"]
    print(f"bare Snakemake: {median([timed(bare, folder, {}) for _ in range(repeats)])}")
    runs = [snakemake(folder, "report", root=folder) for _ in range(repeats)]
    print(f"no-op: {median(runs)}", flush=True)

    issues = folder / "libraries/mxnet/known_issues/sequence.yaml"
    entries = issues.read_text().split("  - id: ")
    issues.write_text("  - id: ".join(one for one in entries if not one.startswith(ITS_ISSUE)))
    snakemake(folder, "report", root=folder, status=1)
    runs = [snakemake(folder, "rerun_failed", root=folder, status=1) for _ in range(repeats)]
    targets = json.loads((folder / "results/summary.json").read_bytes())["targets"]
    assert [op for one in targets.values() for op in one["verified"]] == [FAILING_OP]
    print(f"one failed operator rerun: {median(runs)}", flush=True)


def page(folder: Path, repeats: int) -> None:
    from playwright.sync_api import sync_playwright

    from opgate.report.html import report_html

    sys.path.append(str(ROOT / "tests/report"))
    from report_samples import large

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for failing in (0.01, 0.1, 1):
            file = folder / "report.html"
            file.write_text(report_html(large(300, 10, 167, failing)), "utf-8")
            print(f"501,000 results, {failing:.0%} failing: {file.stat().st_size / 1e6:.1f} MB")
            for view in ("targets", "cases?status=bad", "resolution", "operator?op=op7"):
                seconds = []
                for _ in range(repeats):
                    with browser.new_page() as tab:
                        start = time.monotonic()
                        tab.goto(f"{file.as_uri()}#{view}")
                        tab.wait_for_selector("body[data-ready]")
                        seconds.append(time.monotonic() - start)
                print(f"  #{view} is usable after {statistics.median(seconds):.1f} s", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (small, targets, edits, default, streams, page)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--repeats", type=int, default=3, help="of short runs, for a median")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in options.parts:
        (folder := options.folder.resolve() / name).mkdir(parents=True, exist_ok=True)
        parts[name](folder, options.repeats)


if __name__ == "__main__":
    main()
