"""Build and pack a library.

Arguments: the run's folder and the log, then the build and the threads to use.
"""

from opgate.pipeline import launch

launch.job("build")
