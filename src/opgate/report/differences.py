"""A comparison as text: for a terminal, and as Markdown for a pull request."""

from collections.abc import Iterator

from opgate.results.changes import TITLES, Change, RunDiff, count
from opgate.text import code, markdown_text, one_line, plural

MARKDOWN_LIMIT = 60_000  # a comment on GitHub holds 65,536 characters


def counts(comparison: RunDiff) -> str:
    parts = (f"{TITLES[sort].lower()}: {count(comparison.of(sort)):,}" for sort in TITLES)
    return "; ".join(parts).capitalize()


def _excuse(change: Change) -> str:
    lost = change.sort == "lost" and change.excuse
    return f"acknowledged: {change.excuse}" if lost else change.excuse


def _gravest_first(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda one: bool(one.excuse))


def plain(comparison: RunDiff, shown: int | None = None, every_case: bool = False) -> str:
    """`shown` limits the calls that are listed under each heading."""
    lines = [f"From {comparison.old} to {comparison.new}", *comparison.notes]
    for sort, title in TITLES.items():
        changes = _gravest_first(comparison.of(sort))
        lines += ["", f"{title}: {plural(count(changes), 'case')}"] * bool(changes)
        for one in changes[:shown]:
            excuse = f"  ({_excuse(one)})" if one.excuse else ""
            cases = plural(len(one.cases), "case")
            lines.append(f"  {one.target}  {one.call}  {one.check}, {cases}{excuse}")
            lines.append(f"    {one.cases[0]}: {one.detail}")
            lines += [f"    {case}" for case in one.cases[1:] if every_case]
        if rest := changes[len(changes[:shown]) :]:
            lines.append(f"  ... and {count(rest):,} more")
    return "\n".join(map(one_line, [*lines, "", counts(comparison)]))


def markdown(comparison: RunDiff) -> str:
    lines = [f"## From {code(comparison.old)} to {code(comparison.new)}", "", counts(comparison)]
    lines += [f"\n{markdown_text(note)}" for note in comparison.notes]
    for sort, title in TITLES.items():
        if changes := _gravest_first(comparison.of(sort)):
            lines += [
                "",
                f"### {title}",
                "",
                "| Target | Call | Check | Cases | The first | Note |",
            ]
            lines += ["|---|---|---|--:|---|---|", *_rows(changes)]
    return "\n".join(lines) + "\n"


def _rows(changes: list[Change]) -> Iterator[str]:
    room = MARKDOWN_LIMIT // len(TITLES)
    for number, one in enumerate(changes):
        first = f"{code(one.cases[0], True)}: {code(one.detail, True)}"
        cells = [code(one.target, True), code(one.call, True), one.check, f"{len(one.cases):,}"]
        row = f"| {' | '.join([*cells, first, markdown_text(_excuse(one))])} |"
        if (room := room - len(row)) < 0:
            yield f"\n... and {count(changes[number:]):,} more. `opgate diff --all` lists them."
            return
        yield row
