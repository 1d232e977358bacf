"""Write the reports of a fuzzing run. Argument: the run's folder."""

from opgate.pipeline import jobs

jobs.main(jobs.fuzz_merge)
