"""Runs in PyTorch's interpreter: compares answers with its float64 result, by `assert_close`."""

import pickle
import sys

import torch
from library.pytorch import PYTORCH


def _compare(answer, wanted):
    """Whether `assert_close` passes every tensor, and each one's RMS error."""
    close, errors = True, []
    for (values, name), want in zip(answer, wanted, strict=False):
        got = torch.from_numpy(values).to(getattr(torch, name))
        errors.append((got.double() - want).square().mean().sqrt().nan_to_num(torch.inf).item())
        try:
            torch.testing.assert_close(got, want.to(got.dtype))
        except AssertionError:
            close = False
    return close, errors


def serve(op, inputs, attrs, cotangent, answers):
    leaves = [torch.from_numpy(x).double() for x in inputs]
    differentiated = [x.requires_grad_(cotangent is not None) for x in leaves[:3]]
    wanted = [PYTORCH[op](*leaves, **attrs)]
    if cotangent is not None:
        wanted = torch.autograd.grad(wanted, differentiated, torch.from_numpy(cotangent).double())
    return [_compare(answer, wanted) for answer in answers]


if __name__ == "__main__":
    torch.set_num_threads(1)
    while sys.stdin.buffer.peek(1):
        pickle.dump(serve(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
