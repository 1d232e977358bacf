"""opgate verifies a tensor-operator library on every build and device."""

__version__ = "0.1.0"
