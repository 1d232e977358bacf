"""Fuzz a shard of operators. Arguments: the run's folder, the target, and the shard."""

from opgate.pipeline import jobs

jobs.main(jobs.fuzz)
