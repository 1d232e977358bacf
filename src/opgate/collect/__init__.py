"""Collecting a plan's stored results into one run."""
