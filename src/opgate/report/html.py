"""`report.html`: one file that works offline.

What needs no single record is rendered here, so it shows even where a CI server blocks scripts.
To add a view, write `templates/report/sections/NAME.html.j2`, list it in `report.html.j2`, and
pass its data below.
"""

from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from opgate import codebase, ownership, templates, text
from opgate.report import declarations, timings
from opgate.report.causes import causes
from opgate.report.columns import pack
from opgate.report.grid import grid
from opgate.report.summary import summarize
from opgate.results.changes import TITLES, count
from opgate.results.grouping import group
from opgate.results.run import Run
from opgate.results.unchecked import cases_with
from opgate.results.verdict import state_fails, state_reason, state_words
from opgate.results.worth import REASONS, worth


def report_html(run: Run) -> str:
    page, declared = _environment().get_template("report.html.j2"), declarations.declarations(run)
    html = page.render(
        run=run,
        summary=summarize(run),
        worths={target.name: worth(run, target) for target in run.targets},
        skipped_cases=sum(cases_with("skipped", target) for target in run.targets),
        grid=grid(run),
        causes=causes(run),
        declarations=dict(sorted(group(declared, lambda entry: entry.kind).items())),
        records=pack(run, _all_clean(_for_operators(run, declared))),
    )
    return f"{html}\n{ownership.PAGE_END}"


def _for_operators(run: Run, declared: list[declarations.Declared]) -> dict[str, object]:
    """What the view of one operator needs, besides its records."""
    alike = group(run.targets, lambda target: repr(target.definitions)).values()
    return {
        "operators": list(run.operators.items()),
        "targets": [
            {"name": one.name, "state": state_words(one), "unbound": one.unbound}
            for one in run.targets
        ],
        "definitions": [
            [[one.name for one in same], [[op, vars(d)] for op, d in same[0].definitions.items()]]
            for same in alike
        ],
        "declarations": [vars(one) | {"calls": list(one.calls.items())} for one in declared],
        "reasons": REASONS,
    }


def _all_clean(value: Any) -> Any:
    if isinstance(value, str):
        return text.clean(value)
    if isinstance(value, dict):
        return {key: _all_clean(one) for key, one in value.items()}
    return list(map(_all_clean, value))


def _environment() -> Environment:
    environment = Environment(
        loader=templates.loader("report"),
        bytecode_cache=templates.bytecode_cache(f"report {codebase.digest()}"),
        autoescape=True,
        finalize=_cleaned,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        inline=_inline,
        link=_link,
        cases_with=cases_with,
        operator_links=_operator_links,
        charts=timings.charts,
        change_titles=TITLES,
        declaration_titles=declarations.TITLES,
        reason_titles=REASONS,
    )
    environment.filters.update(
        plural=text.plural,
        some=text.some,
        headline=text.headline,
        clean=text.clean,
        count_cases=count,
        duration=timings.duration,
        size=timings.size,
        slowdown_line=timings.slowdown_line,
        thousands="{:,}".format,
        state_fails=state_fails,
        state_reason=state_reason,
        state_words=state_words,
    )
    return environment


def _cleaned(value: object) -> object:
    """Applied to all that a template prints, so that none can forget it."""
    return text.clean(value) if type(value) is str else value


def _inline(name: str) -> Markup:
    return Markup(templates.read(f"report/{name}"))


def _link(view: str, **filters: str) -> str:
    """The address of a view under these filters."""
    return f"#{view}?" + "&".join(f"{name}={_quoted(value)}" for name, value in filters.items())


@cache
def _quoted(value: str) -> str:
    return quote(text.clean(value), safe="")


def _operator_links(operators: list[str]) -> Markup:
    return Markup(", ".join(map(_operator_link, operators)))


@cache
def _operator_link(op: str) -> str:
    return Markup('<a href="{}">{}</a>').format(_link("operator", op=op), text.clean(op))
