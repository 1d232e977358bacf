"""Samplers, their gradients and their densities."""
