"""Making what a target runs: CMake builds and Python environments."""
