"""Between the catalog's (batch, heads, places, features) and (batch, places, heads·features)."""


def by_token(x):
    batch, heads, places, features = x.shape
    turned = op.Transpose(x, perm=[0, 2, 1, 3])
    return op.Reshape(turned, [batch, places, heads * features], allowzero=1)


def by_head(y, q, v):
    """The result of an attention whose queries and values were q and v."""
    batch, heads, places, _ = q.shape
    split = op.Reshape(y, [batch, places, heads, v.shape[3]], allowzero=1)
    return op.Transpose(split, perm=[0, 2, 1, 3])
