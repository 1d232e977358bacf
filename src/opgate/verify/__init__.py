"""Verifying an operator on a target: running its checks, and knowing when that is due."""
