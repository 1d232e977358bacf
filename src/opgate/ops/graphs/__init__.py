"""Small programs of many operators, for the faults of compilers that fuse and rewrite them."""
