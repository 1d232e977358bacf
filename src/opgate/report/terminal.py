"""Plain text for a terminal or a CI log. It never holds an escape code."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from textwrap import indent

from opgate.report import differences, timings
from opgate.results.grouping import group, in_turn
from opgate.results.record import Record
from opgate.results.records import flaky_in, totals_of
from opgate.results.run import Run, TargetResult
from opgate.results.unchecked import cases_with, not_checked
from opgate.results.verdict import decide, state_fails, state_line, state_reason, state_words
from opgate.text import clean, headline, one_line, plural, some, tail, tally

FAILURES_SHOWN = 5
STDERR_LINES = 8
REASON_LINES = 12


def describe(
    record: Record, replay_flags: Iterable[str] = (), stderr_lines: int = STDERR_LINES
) -> str:
    """One record: what happened, and how to make it happen again."""
    lines = clean(record.message).strip().split("\n") if record.message else []
    if record.worst and record.worst.where:
        lines.insert(1, one_line(record.worst.where))
    lines.append(f"call: {call_name(record)}")
    if record.issues:
        lines.append(one_line(f"known issue: {', '.join(record.issues)}"))
    if record.signal:
        lines.append(one_line(f"signal: {record.signal}"))
    if record.stderr.strip():
        lines += ["stderr:", indent(tail(record.stderr, stderr_lines), "  | ", lambda _: True)]
    lines += [
        f"attempt {number}: {attempt.status}: {headline(attempt.message)}"
        for number, attempt in enumerate(record.attempts, 1)
    ]
    if command := record.replay(replay_flags):
        lines.append(one_line(f"replay: {command}"))
    flaky = "  (flaky)" if record.flaky else ""
    title = one_line(f"{record.status.upper()}  {record.target}  {record.case}{flaky}")
    return title + "\n" + indent("\n".join(lines), "  ")


def call_name(record: Record) -> str:
    return one_line(f"{record.call} ({record.mode})" if record.mode else record.call)


def closing(run: Run, outdir: Path) -> str:
    """The summary at the end of a run. The verdict comes last, where the eye lands."""
    broken = [_broken(target) for target in run.targets if target.state == "error"]
    width = max((len(one_line(target.name)) for target in run.targets), default=0)
    targets = []
    for each in run.targets:
        targets.append(f"{one_line(each.name):{width}}  {_outcome(each)}")
        targets += [f"{'':{width}}  {one_line(line)}" for line in _left_out(run, each)]

    verdict = decide(run)
    ending = [f"Verdict: {verdict.word.upper()}", *(f"  {reason}" for reason in verdict.reasons)]
    if run.selection:
        ending.insert(0, one_line(f"Partial run, covering only: {'; '.join(run.selection)}"))
    ending.append(one_line(f"Report: {outdir / 'report.html'}"))

    blocks = [*broken, *first_failures(run), "\n".join(targets)]
    blocks += [differences.plain(run.comparison, FAILURES_SHOWN)] if run.comparison else []
    blocks += [timings.closing(run.bench)] if run.bench else []
    blocks.append("\n".join(ending))
    return "\n\n".join(block for block in blocks if block)


def _broken(target: TargetResult) -> str:
    lines = clean(state_reason(target)).strip().splitlines()[:REASON_LINES]
    if target.build and target.build.state == "error" and target.build.attempts:
        lines.append(one_line(f"log, in the output folder: {target.build.attempts[-1].log}"))
    title = one_line(f"ERROR  {target.name}  {state_words(target)}")
    return "\n  ".join([title, *lines])


def first_failures(run: Run) -> Iterator[str]:
    """A few failures, as unlike each other as can be: new operators first, targets in turn.

    Those with a picture come first, since they were chosen for showing their fault well.
    """
    per_target, failures = [], 0
    for target in run.targets:
        told = "not_built" if state_fails(target) else ""
        bad = [one for one in target.records.census if one.bad and one.kind != told]
        failures += sum(one.count for one in bad)
        pairs = (target.records.pairs[op] for op in dict.fromkeys(one.op for one in bad))
        per_target.append(
            [
                record
                for pair in islice(pairs, FAILURES_SHOWN)
                for record in sorted(pair.records(), key=lambda one: not one.picture)
                if record.bad and record.kind != told
            ]
        )
    per_operator = group(in_turn(per_target), lambda record: record.op)
    # Each operator starts at another target, or one target would fill the list.
    queues = []
    for number, records in enumerate(islice(per_operator.values(), FAILURES_SHOWN)):
        targets = list(group(records, lambda record: record.target).values())
        first = number % len(targets)
        queues.append(in_turn(targets[first:] + targets[:first]))

    for record in islice(in_turn(queues), FAILURES_SHOWN):
        yield describe(record, run.replay_flags)
    if (rest := failures - FAILURES_SHOWN) > 0:
        yield f"... and {rest:,} more in the report"


def _outcome(target: TargetResult) -> str:
    if target.state == "not_run":
        # In full, since its later lines say how to get what is missing.
        reason = " ".join(clean(state_reason(target)).split())
        return f"{state_words(target)}: {reason}" if reason else state_words(target)
    if target.state == "error":
        return state_line(target)
    census = target.records.census
    counts = tally({**totals_of(census), "flaky": flaky_in(census)})
    kept = target.records.pairs.keys() - set(target.verified)
    work = f"{plural(len(target.verified), 'operator')} verified now, {len(kept):,} kept"
    return f"{counts}  ({work})"


def _left_out(run: Run, target: TargetResult) -> Iterator[str]:
    """Said even where there is none, so that a pass shows how much it covers."""
    if target.state != "ran":
        return
    skipped, known = (cases_with(status, target) for status in ("skipped", "known"))
    counts = {
        "skipped case": skipped,
        "known failure": known,
        "unbound operator": len(target.unbound),
    }
    yield f"left out: {', '.join(plural(count, noun) for noun, count in counts.items())}"
    if loose := [issue.id for issue in target.issues if issue.any_answer]:
        yield f"any answer is accepted by {plural(len(loose), 'known issue')}: {some(loose)}"
    by_reason = group(not_checked(run, target).items(), lambda pair: pair[1])
    for reason, pairs in islice(by_reason.items(), FAILURES_SHOWN):
        yield f"not checked: {some([op for op, _ in pairs])} ({headline(reason)})"
    if rest := [op for pairs in list(by_reason.values())[FAILURES_SHOWN:] for op, _ in pairs]:
        yield f"not checked: {some(rest)}"
    if target.untraced:
        yield f"no pass is kept for the next run, since {target.untraced}"
