"""Make a Python environment. Arguments: the run's folder, and the environment."""

from opgate.pipeline import jobs

jobs.main(jobs.make_environment)
