"""Render the test modules.

Arguments: the run's folder and the log.
"""

from opgate.pipeline import jobs

jobs.main(jobs.render)
