"""`summary.md`: the verdict in a few lines, for a pull request or a CI job's page."""

from opgate.report import differences, terminal
from opgate.results.records import totals_of
from opgate.results.run import Run, TargetResult
from opgate.results.verdict import decide, state_words
from opgate.results.worth import REASONS, Share, worth
from opgate.text import code, fenced, plural, shorten

_TARGETS_SHOWN, _REASONS_SHOWN, _WIDEST = 50, 10, 2000


def summary_markdown(run: Run) -> str:
    """Text from libraries and users is all in code, where it makes no link and mentions nobody."""
    verdict = decide(run)
    blocks = [f"## opgate: {verdict.word.upper()}{' (partial run)' * bool(run.selection)}"]
    about = f"Tier {code(shorten(run.tier, 20))}, seed {run.seed}."
    if run.selection:
        about += f" It covers only {code(shorten('; '.join(run.selection), _WIDEST))}."
    blocks.append(about)
    if reasons := [f"- {code(shorten(one, 500))}" for one in verdict.reasons]:
        blocks.append("\n".join(_first(reasons, _REASONS_SHOWN)))
    if rows := [_row(run, target) for target in run.targets]:
        heads = ["Target", "Checked", "Failures", *REASONS.values()]
        table = [f"| {' | '.join(heads)} |", f"|---|{'--:|' * len(heads[1:])}"]
        blocks.append("\n".join([*table, *_first(rows, _TARGETS_SHOWN)]))
    if run.comparison:
        blocks.append(f"Against {code(run.comparison.old)}: {differences.counts(run.comparison)}.")
    if failures := [shorten(text, _WIDEST) for text in terminal.first_failures(run)]:
        blocks += ["### Failures", fenced("\n\n".join(failures))]
    blocks.append("Counts are of cases, unless they say otherwise. `report.html` has the rest.")
    return "\n\n".join(blocks) + "\n"


def _first(lines: list[str], shown: int) -> list[str]:
    return lines[:shown] + [f"\n... and {len(lines) - shown:,} more"] * (len(lines) > shown)


def _row(run: Run, target: TargetResult) -> str:
    found, totals = worth(run, target), totals_of(target.records.census)
    checked = f"{found.checked.cases:,} in {plural(len(found.checked.operators), 'operator')}"
    cells = [
        code(shorten(target.name, 200), in_table=True),
        checked if target.state == "ran" else state_words(target),
        f"**{bad:,}**" if (bad := totals["failed"] + totals["error"]) else "0",
        *(_count(found.total(reason)) for reason in REASONS),
    ]
    return f"| {' | '.join(cells)} |"


def _count(share: Share) -> str:
    return plural(len(share.operators), "operator") if share.cases is None else f"{share.cases:,}"
