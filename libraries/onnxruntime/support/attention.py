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


def grouped_attention(q, k, v, **settings):
    """GroupQueryAttention. The keys before the queries' own are its cache."""
    (batch, heads, places, _), (_, key_heads, keys, _) = q.shape, k.shape
    cached = keys - places
    new = [by_token(Input(x.array[:, :, cached:].copy())) for x in (k, v)]
    past = [Input(x.array[:, :, :cached].copy()) if cached else None for x in (k, v)]
    lengths = fed([keys - 1] * batch, "int32"), fed(keys, "int32")
    settings.update(num_heads=heads, kv_num_heads=key_heads)
    y, *_ = ms.GroupQueryAttention(by_token(q), *new, *past, *lengths, outputs=3, **settings)
    return by_head(y, q, v)
