"""Choosing an operator's cases."""
