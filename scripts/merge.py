"""Write the reports. Argument: the run's folder."""

from opgate.pipeline import jobs

jobs.main(jobs.merge)
