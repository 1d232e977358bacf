"""Runs in PyTorch's interpreter: `assert_close`, against its float64 result or a given one."""

import pickle
import sys

import torch
from library.pytorch import PYTORCH


def _compare(answer, wanted, **tolerance):
    """Whether `assert_close` passes every tensor, and each one's RMS error."""
    close, errors = True, []
    for (values, name), want in zip(answer, wanted, strict=False):
        got = torch.from_numpy(values).to(getattr(torch, name))
        errors.append((got.double() - want).square().mean().sqrt().nan_to_num(torch.inf).item())
        try:
            torch.testing.assert_close(got, want.to(got.dtype), **tolerance)
        except AssertionError:
            close = False
    return close, errors


def by_pytorch(op, inputs, attrs, cotangent, answers):
    leaves = [torch.from_numpy(x).double() for x in inputs]
    differentiated = [x.requires_grad_(cotangent is not None) for x in leaves[:3]]
    wanted = [PYTORCH[op](*leaves, **attrs)]
    if cotangent is not None:
        wanted = torch.autograd.grad(wanted, differentiated, torch.from_numpy(cotangent).double())
    return [_compare(answer, wanted) for answer in answers]


def against(wanted, answers, tolerance):
    wanted = [torch.from_numpy(x).double() for x in wanted]
    return [_compare(answer, wanted, **tolerance)[0] for answer in answers]


if __name__ == "__main__":
    torch.set_num_threads(1)
    while sys.stdin.buffer.peek(1):
        name, *arguments = pickle.load(sys.stdin.buffer)
        serve = {"by_pytorch": by_pytorch, "against": against}[name]
        pickle.dump(serve(*arguments), sys.stdout.buffer)
        sys.stdout.buffer.flush()
