"""The operator-by-target grid of the HTML report."""

from dataclasses import dataclass, field

from opgate.results.grouping import by_pair, group
from opgate.results.records import RecordGroup, flaky_in, totals_of
from opgate.results.run import Run, TargetResult
from opgate.text import resolution_words, tally

FAILING = "with failures"
NOT_BUILT = "not built"


@dataclass
class Cell:
    state: str  # the gravest status among its records, or `unbound`, `not_run` or `empty`
    label: str
    detail: str = ""  # every count; empty if there are no records to show
    also: list[str] = field(default_factory=list)  # what the state alone would hide
    ratio: float | None = None  # the largest error ÷ bound among passing cases


@dataclass
class Row:
    op: str
    family: str
    cells: list[Cell]

    @property
    def failing(self) -> bool:
        # A failed build marks every row, and would bury those with failures of their own.
        return any(c.state in ("failed", "error") and c.label != NOT_BUILT for c in self.cells)


def grid(run: Run) -> list[tuple[str, list[Row]]]:
    """Rows under their headings: the operators that failed somewhere, then the rest by family."""
    pairs = {names: pair.census for names, pair in by_pair(run).items()}
    families = run.operators | {op: records[0].family for (_, op), records in pairs.items()}
    rows = [
        Row(op, family, [_cell(each, op, pairs.get((each.name, op))) for each in run.targets])
        for op, family in families.items()
    ]
    # A small library binds few operators. The section on what was not checked lists the others.
    rows = [row for row in rows if any(cell.state != "unbound" for cell in row.cells)]
    failing = [row for row in rows if row.failing]
    rest = group((row for row in rows if not row.failing), lambda row: row.family)
    return [*([(FAILING, failing)] if failing else []), *rest.items()]


def _cell(target: TargetResult, op: str, records: list[RecordGroup] | None) -> Cell:
    if not records:
        if op in target.unbound:
            return Cell("unbound", "unbound")
        return Cell("empty", "no cases") if target.state == "ran" else Cell("not_run", "not run")

    counts = {**totals_of(records), "flaky": flaky_in(records)}
    state = next(name for name in ("failed", "error", "known", "passed", "skipped") if counts[name])
    if state == "skipped":
        label = "skipped"
    elif all(record.kind == "not_built" for record in records if record.status != "skipped"):
        label = NOT_BUILT
    elif state == "passed":
        label = f"{counts[state]:,}"
    else:
        label = f"{counts[state]:,}/{sum(one.count for one in records) - counts['skipped']:,}"
    ratios = [r.error_ratio for r in records if r.status == "passed" and r.error_ratio is not None]
    also = [name for name in ("error", "flaky", "skipped") if counts[name] and name != state]
    detail = tally(counts)
    if finest := [
        r.resolution for r in records if r.status == "passed" and r.resolution is not None
    ]:
        detail += f"; its sharpest check: {resolution_words(min(finest))}"
    return Cell(state, label, detail, also, max(ratios, default=None))
