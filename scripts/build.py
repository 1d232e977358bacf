"""Build and pack a library. Arguments: the run's folder, the build, and the threads to use."""

from opgate.pipeline import jobs

jobs.main(jobs.make_build)
