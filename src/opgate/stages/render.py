"""The stage that renders the test modules."""

import json
from collections.abc import Sequence

from opgate import files
from opgate.config.layout import Layout
from opgate.config.plan import Plan
from opgate.render import cases


def render(plan: Plan, ops: Sequence[str]) -> None:
    """Its receipt lists the modules. They are no outputs themselves, since users may edit them."""
    layout = Layout(plan.outdir)
    cases.render(plan, ops)
    index = cases.read_index(layout)
    counts = {layout.module(op).name: index[op].cases for op in ops}
    files.write(layout.rendered, json.dumps({"cases": counts}, indent=1))
