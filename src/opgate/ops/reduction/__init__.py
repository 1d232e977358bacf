"""Reductions, scans, statistics and orderings."""
