"""The judge: makes inputs, has a worker call the library, compares, and writes records."""
