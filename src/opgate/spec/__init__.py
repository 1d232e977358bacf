"""What describes an operator and a case. `opgate.api` exports it."""
