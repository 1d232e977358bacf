"""From a run's results to its verdict, and to the files that people and CI servers read."""
