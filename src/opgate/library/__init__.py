"""A library folder: its bindings, its known issues, and how to build or install it."""
