"""The configuration: read, checked, and resolved into a plan before any work starts."""
