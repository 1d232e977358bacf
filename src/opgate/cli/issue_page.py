"""`opgate list --issues`: the selected targets' known issues, as a Markdown page."""

from collections.abc import Iterator
from functools import partial

from opgate.config.plan import Plan
from opgate.library.model import KnownIssue, Library
from opgate.results.grouping import group
from opgate.text import code, markdown_text, plural

_code = partial(code, in_table=True)


def issue_page(plan: Plan) -> Iterator[str]:
    libraries = {
        plan.targets[name].library.folder: plan.targets[name].library for name in plan.only
    }
    for library in libraries.values():
        yield from _section(library, [issue for issue in library.issues if issue.op in plan.ops])


def _section(library: Library, issues: list[KnownIssue]) -> Iterator[str]:
    firsts = [found[0] for found in group(issues, lambda issue: issue.entry.id).values()]
    causes = group(firsts, lambda issue: issue.cause).values()
    serious = [cause for cause in causes if not all(issue.entry.minor for issue in cause)]
    minor = [cause for cause in causes if all(issue.entry.minor for issue in cause)]
    counts = f"{plural(len(firsts), 'known issue')} with {plural(len(causes), 'root cause')}"
    yield f"# Known issues of {markdown_text(library.name)}"
    yield ""
    yield f"{counts}, as listed by `opgate list --issues`."
    if arbitrary := sum(bool(issue.entry.arbitrary) for issue in firsts):
        yield f"The wrong answer is arbitrary, so any is accepted, in {arbitrary} of them."
    if loose := sum(issue.accepts_any_answer for issue in firsts):
        yield f"Any answer is accepted, with no reason given, by {loose} of them."
    yield "To see one fail, or to get a standalone program that shows it:"
    yield ""
    yield "    opgate replay TARGET 'OP[witness=ID]' [--reproducer FILE]"
    for title, listed in (("Serious", serious), ("Minor", minor)):
        if listed:
            yield from ("", f"## {title}: {plural(len(listed), 'cause')}", "")
            yield "| Cause | Id and operator | Calls | Failure | What is wrong | Witness |"
            yield "|---|---|---|---|---|---|"
            yield from (row for cause in listed for row in _rows(cause))


def _rows(cause: list[KnownIssue]) -> Iterator[str]:
    """Only the first row names the cause."""
    for issue in cause:
        entry = issue.entry
        cells = [
            _code(issue.cause) if issue is cause[0] else "",
            f"{_code(entry.id)} ({_code(issue.op)})",
            ", ".join(map(_code, entry.calls)),
            markdown_text(_failure(issue)),
            markdown_text(entry.reason) + _remark(issue),
            _code(issue.witness_text),
        ]
        yield f"| {' | '.join(cells)} |"


def _failure(issue: KnownIssue) -> str:
    entry = issue.entry
    kinds = ", ".join([*entry.kind, *["gradient"] * ("gradient" in issue.checks)])
    versions = [f"versions {entry.versions}"] * bool(entry.versions)
    return "; ".join([kinds, *versions, *["minor"] * entry.minor])


def _remark(issue: KnownIssue) -> str:
    if issue.entry.arbitrary:
        return f" **The answer is arbitrary.** {markdown_text(issue.entry.arbitrary)}"
    return " **Any answer is accepted.**" if issue.accepts_any_answer else ""
