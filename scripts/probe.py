"""Start a target's worker once.

Arguments: the run's folder and the log, then the target.
"""

from opgate.pipeline import launch

launch.job("probe")
