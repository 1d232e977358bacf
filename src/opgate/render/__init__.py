"""Rendering: the catalog into test modules, and bindings into workers."""
