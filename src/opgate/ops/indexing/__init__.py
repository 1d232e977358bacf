"""Operators that pick elements by indices or masks."""
