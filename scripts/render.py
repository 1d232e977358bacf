"""Render the test modules.

Arguments: the run's folder and the log.
"""

from opgate.pipeline import launch

launch.job("render")
