"""`report.html`: one file that works offline.

All but the list of cases is rendered here, so it shows even where a CI server blocks scripts.
To add a section, write `templates/report/sections/NAME.html.j2`, list it in `report.html.j2`,
and pass its data below.
"""

from urllib.parse import urlencode

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from opgate import codebase, ownership, templates, text
from opgate.report import caveats, timings
from opgate.report.columns import pack
from opgate.report.grid import grid
from opgate.report.summary import summarize
from opgate.results.changes import TITLES, count
from opgate.results.run import Run
from opgate.results.verdict import state_fails, state_reason, state_words


def report_html(run: Run) -> str:
    page = _environment().get_template("report.html.j2")
    html = page.render(
        run=run,
        summary=summarize(run),
        grid=grid(run),
        causes=caveats.causes(run),
        declarations=caveats.declarations(run),
        skipped=caveats.skipped(run),
        records=pack(run),
    )
    return f"{html}\n{ownership.PAGE_END}"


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
        inline=_inline, cases_link=_cases_link, charts=timings.charts, change_titles=TITLES
    )
    environment.filters.update(
        plural=text.plural,
        some=text.some,
        headline=text.headline,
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


def _cases_link(**filters: str) -> str:
    """The address of the list of cases under these filters."""
    return "#cases?" + urlencode({name: text.clean(value) for name, value in filters.items()})
