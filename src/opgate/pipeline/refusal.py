"""A run that stops on bad input must not leave the last run's verdict to pass for its own."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from opgate.config.layout import Layout
from opgate.config.plan import Sources
from opgate.documents import reader
from opgate.errors import UserError
from opgate.pipeline import outputs
from opgate.stages import workspace

_STORED_RUNS = ("from", "baseline", "pins")


def setting(sources: Sources, key: str) -> str | None:
    """A top-level setting, as far as a configuration that does not load still shows it."""
    if key in sources.overrides:
        return str(sources.overrides[key])
    for name in reversed(sources.files or ["config.yml", "config.yaml"]):
        with suppress(OSError), Path(name).open("rb") as stream:
            content = stream.read(reader.MAX_BYTES)
            # The whole file or, if it is malformed, the key's own line.
            for text in (content, *re.findall(rb"(?m)^%b *:.*" % key.encode(), content)[-1:]):
                with suppress(UserError, TypeError, KeyError):
                    return str(reader.parse(text, name).data[key])
    return None


def outdir_of(sources: Sources) -> Path:
    return Path(setting(sources, "outdir") or "results").expanduser()


def withdraw_verdicts(sources: Sources, goals: Collection[str]) -> None:
    """Those of the goals. A folder that another run is using is left to it."""
    layout = Layout(outdir_of(sources))
    own = {"bench": layout.bench, "fuzz": layout.fuzz, "release": layout.candidate}
    judged = (goal for goal in goals or ["report"] if goal[-4:] != ".xml" and goal != "prepare")
    folders = {own.get(goal, layout.outdir) for goal in judged}
    named = (setting(sources, key) for key in _STORED_RUNS)
    inputs = [Path(name).expanduser().resolve() for name in named if name]
    with suppress(OSError):
        if workspace.is_in_use(layout):
            return
        for folder in folders:
            is_input = any(folder.resolve() in (path, path.parent) for path in inputs)
            if not (is_input and folder == layout.bench):
                outputs.withdraw(folder, keep_records=is_input)
