"""Write the reports of a fuzzing run.

Arguments: the run's folder and the log.
"""

from opgate.pipeline import launch

launch.job("fuzz_merge")
