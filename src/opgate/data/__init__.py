"""The values of a case's inputs, and how they lie in memory."""
