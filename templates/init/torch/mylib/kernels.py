import torch


def swiglu(gate, up):
    """Autograd finds its backward pass."""
    return (torch.nn.functional.silu(gate.float()) * up.float()).to(gate.dtype)


class RMSNorm(torch.autograd.Function):
    """It has a backward pass of its own, as a kernel does."""

    @staticmethod
    def forward(ctx, x, weight, eps):
        inverse = torch.rsqrt(x.float().square().mean(-1, keepdim=True) + eps)
        ctx.save_for_backward(x, weight, inverse)
        return (x * inverse * weight).to(x.dtype)

    @staticmethod
    def backward(ctx, d_out):
        x, weight, inverse = ctx.saved_tensors
        unit, d_unit = x * inverse, d_out.float() * weight
        d_x = (d_unit - unit * (d_unit * unit).mean(-1, keepdim=True)) * inverse
        d_weight = (d_out * unit).sum_to_size(weight.shape)
        return d_x.to(x.dtype), d_weight.to(weight.dtype), None
