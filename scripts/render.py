"""Render the test modules. Argument: the run's folder."""

from opgate.pipeline import jobs

jobs.main(jobs.render)
