"""What verification produces, and how it is kept."""
