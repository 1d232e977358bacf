"""The kinds of check: what each asks of a worker, and how it judges the answer."""
