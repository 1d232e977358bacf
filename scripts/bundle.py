"""Judge a release, and write its bundle.

Arguments: the run's folder and the log.
"""

from opgate.pipeline import launch

launch.job("bundle")
