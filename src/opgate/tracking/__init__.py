"""What a build or a worker depends on, so that only what is proven unchanged is kept."""
