"""`opgate list --issues`: the selected targets' known issues, as a Markdown page."""

from collections.abc import Iterator

from opgate.config.plan import Plan
from opgate.library.model import KnownIssue, Library
from opgate.results.gravity import gravity
from opgate.results.grouping import group
from opgate.text import code, markdown_prose, markdown_text, plural


def issue_page(plan: Plan) -> Iterator[str]:
    libraries = {
        plan.targets[name].library.folder: plan.targets[name].library for name in plan.only
    }
    for library in libraries.values():
        yield from _section(library, [issue for issue in library.issues if issue.op in plan.ops])


def _section(library: Library, issues: list[KnownIssue]) -> Iterator[str]:
    entries = list(group(issues, lambda issue: issue.entry.id).values())  # each with its operators
    firsts = [alike[0] for alike in entries]
    ordered = sorted(entries, key=lambda alike: gravity(alike[0].entry.kind, alike[0].entry.minor))
    causes = group(ordered, lambda alike: alike[0].cause)
    counts = f"{plural(len(firsts), 'known issue')} with {plural(len(causes), 'root cause')}"
    yield f"# Known issues of {markdown_text(library.name)}"
    yield ""
    yield f"{counts}, as listed by `opgate list --issues`."
    yield "The serious ones come first, and among them those that give a wrong answer silently."
    if arbitrary := sum(bool(issue.entry.arbitrary) for issue in firsts):
        yield f"The wrong answer is arbitrary, so any is accepted, in {arbitrary} of them."
    if loose := sum(issue.accepts_any_answer for issue in firsts):
        yield f"Any answer is accepted, with no reason given, by {loose} of them."
    yield "To see one fail, or to get a standalone program that shows it:"
    yield ""
    yield "    opgate replay TARGET 'OP[witness=ID]' [--reproducer FILE]"
    for minor, named in group(causes, lambda name: causes[name][0][0].entry.minor).items():
        yield from ("", f"## {'Minor' if minor else 'Serious'}: {plural(len(named), 'cause')}")
        for name in named:
            yield from ("", f"### {markdown_text(name)}")
            for reason, same in group(causes[name], lambda alike: alike[0].entry.reason).items():
                yield from ("", markdown_prose(reason), "", *map(_item, same))


def _item(alike: list[KnownIssue]) -> str:
    issue, entry = alike[0], alike[0].entry
    kinds = ", ".join([*entry.kind, *["gradient"] * ("gradient" in issue.checks)])
    versions = [f"versions {entry.versions}"] * bool(entry.versions)
    failure = markdown_text("; ".join([kinds, *versions, *["minor"] * entry.minor]))
    ops, calls = (", ".join(map(code, one)) for one in ([x.op for x in alike], entry.calls))
    said = f"{code(entry.id)}: {ops}, by {calls} ({failure})."
    return f"- {said} Witness: {code(issue.witness_text)}.{_remark(issue)}"


def _remark(issue: KnownIssue) -> str:
    if issue.entry.arbitrary:
        return f" **The answer is arbitrary.** {markdown_prose(issue.entry.arbitrary)}"
    return " **Any answer is accepted.**" if issue.accepts_any_answer else ""
