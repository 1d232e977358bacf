"""Write the reports of a fuzzing run.

Arguments: the run's folder and the log.
"""

from opgate.pipeline import jobs

jobs.main(jobs.fuzz_merge)
