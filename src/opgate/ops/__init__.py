"""The catalog's entries. Every operator that a module here defines is found by itself."""

# The order of families in lists and reports.
ORDER = (
    "unary",
    "binary",
    "comparison",
    "reduction",
    "shape",
    "indexing",
    "sorting",
    "matmul",
    "linalg",
    "nn",
    "loss",
    "optimizer",
    "random",
    "sequence",
    "fused",
    "program",
)
