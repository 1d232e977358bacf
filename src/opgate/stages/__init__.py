"""One function for each stage. The rules, `kit` and `replay` all go through these."""
