"""All that opgate does with Snakemake's undocumented objects.

tests/pipeline/test_engine.py holds each of these to a real Snakemake.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opgate.config.plan import Sources
from opgate.files import shown

_ANY_RATE = 100_000  # jobs in a timespan, as the default profile has it
_ABOUT_THE_GATE = (
    "gate.py",
    "Exiting because a job execution failed",
    "At least one job did not complete successfully",
)


class Engine:
    def __init__(self, workflow: Any) -> None:
        """Make this while the Snakefile is read: only then is it known how it was included."""
        self._workflow, self._modifier = workflow, workflow.modifier
        self.is_module = not workflow.modifier.is_main_snakefile()
        # On a cluster's node, another Snakemake runs one job of a run that is under way.
        self.is_on_a_node = not workflow.is_main_process

    def command_line(self) -> Sources:
        """Snakemake's own `config` has the files and the overrides merged."""
        settings = self._workflow.config_settings
        return Sources([shown(Path(path)) for path in settings.configfiles], dict(settings.config))

    def rule_name(self, name: str) -> str:
        """As a module, the rules may have been given other names."""
        return str(self._modifier.modify_rulename(name))

    def set_default_target(self, name: str) -> None:
        """Snakemake ignores the `default_target` directive in an included file."""
        if not self.is_module:
            self._workflow.default_target = name

    def limit(self, resource: str) -> int | None:
        """As given by `--resources`. `_cores` is that of `--cores`."""
        given = self._workflow.global_resources
        return int(given[resource].value or 0) or None if resource in given else None

    # The rest is known only once the Snakefile has been read.

    @property
    def goals(self) -> set[str]:
        asked = self._workflow.dag_settings
        return set(map(str, asked.targets if asked else ()))

    @property
    def runs_jobs(self) -> bool:
        """False under `--dry-run`, `--summary`, `--dag` and their like."""
        return bool(self._workflow.executor_plugin and not self._workflow.dryrun)

    @property
    def is_local(self) -> bool:
        return bool(self._workflow.local_exec)

    @property
    def jobs_at_once(self) -> int:
        settings = self._workflow.resource_settings
        return int((settings.cores if self.is_local else settings.nodes) or 1)

    @property
    def forces_all(self) -> bool:
        return bool(self._workflow.dag_settings and self._workflow.dag_settings.forceall)

    def forces(self, rule: str, output: str = "") -> bool:
        """Whether the command line has asked for this job to run, whatever has changed."""
        named = set(map(str, self._workflow.dag_settings.forcerun))
        return self.forces_all or bool(named & {self.rule_name(rule), output})

    def force(self, output: str) -> None:
        """Have the job that makes this file run. An input function may call this."""
        self._workflow.dag.forcefiles.add(output)

    def set_limits(self, limits: Mapping[str, int]) -> None:
        """For the resources that `--resources` does not set."""
        for name in limits.keys() - {*self._workflow.global_resources.keys()}:
            self._workflow.register_resource(name, limits[name])

    def lift_rate_limit(self) -> None:
        """No option turns the limiter off. Its timers poll, and hold up the exit for a second."""
        settings = self._workflow.scheduling_settings
        rate = settings and settings.max_jobs_per_timespan
        if rate and rate.max_jobs >= _ANY_RATE:
            settings.max_jobs_per_timespan = None

    def hush(self) -> None:
        """Snakemake's chatter would bury our progress, and a failing gate is no broken job."""
        settings = self._workflow.output_settings
        if settings.quiet and not settings.verbose and not self.is_module:
            logging.getLogger("snakemake.logging").addFilter(_worth_showing)


def _worth_showing(record: logging.LogRecord) -> bool:
    text = f"{record.getMessage()} {getattr(record, 'shellcmd', '')}"
    return record.levelno > logging.INFO and not any(words in text for words in _ABOUT_THE_GATE)
