"""Record that a shard's job has died.

Arguments: the run's folder and the log, then its manifest and its exit status.
"""

from opgate.pipeline import launch

launch.job("lost")
