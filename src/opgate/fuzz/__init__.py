"""Searching for failing cases with Hypothesis, and shrinking them."""
