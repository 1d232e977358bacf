"""Matrix products, factorisations and inverses."""
