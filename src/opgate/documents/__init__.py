"""The YAML files that users write: reading them, checking them, and pointing into them."""
