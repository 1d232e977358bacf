"""Write one pair's JUnit file. Arguments: the run's folder, the target, and the operator."""

from opgate.pipeline import jobs

jobs.main(jobs.operator_report)
