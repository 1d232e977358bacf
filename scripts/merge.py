"""Write the reports.

Arguments: the run's folder and the log.
"""

from opgate.pipeline import launch

launch.job("merge")
