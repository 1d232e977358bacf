"""Make the references of a shard, ahead of the job that holds the GPU.

Arguments: the run's folder and the log, then the target, the shard and the file to write.
"""

from opgate.pipeline import launch

launch.job("references")
