"""The shipped operators. Every one that a module here defines is found by itself."""
