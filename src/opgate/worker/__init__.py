"""The process that calls a library: its protocol, its life, and what its crashes may cost."""
