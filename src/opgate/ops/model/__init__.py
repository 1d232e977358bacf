"""The kernels of language models."""
