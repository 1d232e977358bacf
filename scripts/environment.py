"""Make a Python environment.

Arguments: the run's folder and the log, then the environment.
"""

from opgate.pipeline import launch

launch.job("environment")
