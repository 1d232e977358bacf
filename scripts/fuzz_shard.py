"""Fuzz a shard of operators.

Arguments: the run's folder and the log, then the target and the shard.
"""

from opgate.pipeline import launch

launch.job("fuzz_shard")
