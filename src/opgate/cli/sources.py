"""Which configuration a command works with."""

from pathlib import Path

from opgate.cli.snakemake import overrides_of
from opgate.config import secrets
from opgate.config.layout import Layout
from opgate.config.load import load
from opgate.config.plan import Plan, Sources
from opgate.stages import workspace


def plan_for(configfiles: list[str] | None, settings: list[str] | None) -> Plan:
    """What the flags say or, with none, what the last run in `results` used."""
    if not configfiles and not settings:
        return load(workspace.remembered(Layout(Path("results")))[1])
    return load(sources_for(configfiles, settings))


def sources_for(configfiles: list[str] | None, settings: list[str] | None) -> Sources:
    """A report's replay line has masks for values, which the last run here may still know."""
    overrides = overrides_of(settings or [])
    earlier = workspace.remembered(Layout(Path(str(overrides.get("outdir", "results")))))[1]
    return Sources(configfiles or [], secrets.restored(overrides, earlier.overrides))
