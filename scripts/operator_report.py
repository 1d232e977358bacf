"""Write one pair's JUnit file.

Arguments: the run's folder and the log, then the target and the operator.
"""

from opgate.pipeline import launch

launch.job("operator_report")
