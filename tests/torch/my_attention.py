"""A user's attention kernel, in plain PyTorch, with a backward pass of its own."""

import torch


def _weights(q, k, causal):
    scores = q @ k.mT * q.shape[-1] ** -0.5
    if causal:
        later = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)
        scores = scores.masked_fill(later, -torch.inf)
    return scores.softmax(-1)


def _widened(q, k, v):
    group = q.shape[1] // k.shape[1]
    return q.float(), *(x.float().repeat_interleave(group, 1) for x in (k, v))


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx, q, k, v, causal):
        ctx.save_for_backward(q, k, v)
        ctx.causal, dtype = causal, q.dtype
        q, k, v = _widened(q, k, v)
        return (_weights(q, k, causal).to(dtype).float() @ v).to(dtype)

    @staticmethod
    def backward(ctx, d_out):
        heads, dtype = ctx.saved_tensors[1].shape[1], d_out.dtype
        q, k, v = _widened(*ctx.saved_tensors)
        weights, d_out = _weights(q, k, ctx.causal), d_out.float()
        d_weights = d_out @ v.mT
        d_scores = weights * (d_weights - (weights * d_weights).sum(-1, keepdim=True))
        d_scores *= q.shape[-1] ** -0.5
        shared = d_scores.mT @ q, weights.mT @ d_out
        d_k, d_v = (x.unflatten(1, (heads, -1)).sum(2).to(dtype) for x in shared)
        return (d_scores @ k).to(dtype), d_k, d_v, None


def attention(q, k, v, causal):
    return _Attention.apply(q, k, v, causal)
