"""Showing what `bench` measured: as Markdown, and as the charts of the HTML report."""

from collections.abc import Iterator
from dataclasses import dataclass

from opgate.results.grouping import group
from opgate.results.timing import Bench, Measurement, Slowdown
from opgate.text import code, headline, markdown_text, one_line, plural

SLOWDOWNS_SHOWN = 10


def duration(seconds: float) -> str:
    scale, unit = next((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (0, "µs")) if seconds >= s)
    value = seconds / (scale or 1e-6)
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def size(count: int | None) -> str:
    return "not measured" if count is None else f"{count / 2**20:,.1f} MiB"


def slowdown_line(one: Slowdown) -> str:
    return (
        f"{one.ratio:.2f} times as long as {one.against}, "
        f"where noise explains up to {1 + one.noise:.2f}"
    )


def closing(bench: Bench) -> str:
    timed = [one for one in bench.measurements if one.seconds]
    lines = [
        f"SLOWER  {one.target}  {one.case}  {one.call}: {slowdown_line(one)}"
        for one in sorted(bench.slowdowns, key=lambda one: -one.ratio)[:SLOWDOWNS_SHOWN]
    ]
    lines.append(
        f"{plural(len(timed), 'timing')} of {plural(len({one.op for one in timed}), 'operator')}, "
        f"{plural(len(bench.slowdowns), 'slowdown')}"
    )
    return "\n".join(map(one_line, [*bench.notes, *lines]))


def markdown(bench: Bench) -> str:
    lines = ["# Operator benchmarks", ""]
    lines += [f"{bench.runs} runs of each case, and {bench.warmup} to warm up each round.", ""]
    lines += [f"- {code(name)}: {markdown_text(text)}" for name, text in bench.hardware.items()]
    lines += ["", *slowdowns_markdown(bench)]
    for family, members in group(bench.measurements, lambda one: one.family).items():
        lines += ["", f"## {markdown_text(family)}", ""]
        lines += ["| Case | Pass | Target | Call | Mean | p50 | p90 | p99 | Peak memory |"]
        lines += ["|---|---|---|---|--:|--:|--:|--:|--:|", *map(_row, members)]
    return "\n".join(lines) + "\n"


def slowdowns_markdown(bench: Bench) -> Iterator[str]:
    yield from ["## Slowdowns", ""]
    for one in bench.slowdowns:
        names = ", ".join(map(code, (one.target, one.call, one.case)))
        yield f"- {names}: {markdown_text(slowdown_line(one))}"
    yield from ["None beyond the noise."] * (not bench.slowdowns)
    yield from (f"\n{markdown_text(note)}" for note in bench.notes)


def _row(one: Measurement) -> str:
    cells = [code(one.case, True), one.phase, code(one.target, True), code(one.call, True)]
    if times := one.seconds:
        cells += [
            *map(duration, (times.mean, times.p50, times.p90, times.p99)),
            size(one.peak_bytes),
        ]
    else:
        cells += [f"no time: {one.status}: {code(headline(one.message, 120), True)}", *[""] * 4]
    return f"| {' | '.join(cells)} |"


@dataclass
class Chart:
    """One case, with a bar for each target and call. They share a scale."""

    case: str
    phase: str
    bars: list[tuple[Measurement, list[Slowdown]]]

    @property
    def scale(self) -> float:
        return max((one.seconds.p90 for one, _ in self.bars if one.seconds), default=0) or 1


def charts(bench: Bench) -> dict[str, list[Chart]]:
    """By family, after those that have a slowdown."""
    slower = group(bench.slowdowns, lambda one: (one.target, one.call, one.case))
    found: dict[str, list[Chart]] = {"slower": []}
    for case, members in group(bench.measurements, lambda one: one.case).items():
        bars = [(one, slower.get((one.target, one.call, case), [])) for one in members]
        heading = "slower" if any(flags for _, flags in bars) else members[0].family
        found.setdefault(heading, []).append(Chart(case, members[0].phase, bars))
    return {heading: own for heading, own in found.items() if own}
