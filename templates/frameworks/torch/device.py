"""Chooses the device, and waits for a GPU's work."""

import contextlib
import os
import re

import torch

DEVICE = torch.device("cpu") if gpu is None else torch.device("cuda", gpu)

_UNFIT = re.compile(r"(?i)driver|no kernel image|unsupported toolchain|forward compatibility")
_POISONS = gpu is not None and "MALLOC_PERTURB_" in os.environ  # not while calls are timed
_POISON, _LARGEST_SMALL_BLOCK = 0x5A, 1 << 20  # the allocator has a pool of its own for those


def use_gpu():
    if torch.version.cuda is None:
        raise Unavailable(f"PyTorch {torch.__version__} was built without CUDA")
    if torch.cuda.device_count() <= gpu:
        raise Unavailable(f"no GPU: PyTorch finds no cuda:{gpu}")
    try:
        torch.cuda.set_device(DEVICE)
        torch.ones(1, device=DEVICE).add_(1).item()
    except RuntimeError as error:
        if not _UNFIT.search(str(error)):
            raise
        raise Unavailable(f"this PyTorch cannot use cuda:{gpu}: {error}".split("\n")[0]) from None
    facts["gpu"] = torch.cuda.get_device_name(DEVICE)
    facts["cuda"], facts["cudnn"] = torch.version.cuda, torch.backends.cudnn.version()
    # cuBLAS may otherwise add parts of a sum in 16 bits, and a bound for that would see little.
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    facts["reduced_precision_reductions"] = "off"


def poison_free_blocks():
    """PyTorch hands freed memory out again, so an unwritten output could hold a right answer.

    The allocator takes the smallest block that fits, so the largest are asked for first.
    """
    if not _POISONS:
        return
    sizes = []
    for segment in (one for one in torch.cuda.memory_snapshot() if one["device"] == gpu):
        for size in (one["size"] for one in segment["blocks"] if one["state"] == "inactive"):
            most = _LARGEST_SMALL_BLOCK if segment["segment_type"] == "small" else size
            sizes += [min(most, size - start) for start in range(0, size, most)]
    held = []
    with contextlib.suppress(torch.cuda.OutOfMemoryError):  # a block of another stream is not ours
        for size in sorted(sizes, reverse=True):
            held.append(torch.full((size,), _POISON, dtype=torch.uint8, device=DEVICE))
    torch.cuda.synchronize(DEVICE)


@contextlib.contextmanager
def on_device():
    """Wait for the work inside, so that an error is blamed on the case that caused it."""
    try:
        yield
    finally:
        try:
            if gpu is not None:
                torch.cuda.synchronize(DEVICE)
        except RuntimeError as error:
            # An error that waiting still reports is sticky: every later call would fail too.
            raise Fatal(str(error)) from error


facts["torch"] = torch.__version__
if gpu is not None:
    use_gpu()
