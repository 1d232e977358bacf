"""Chooses the device, and waits for a GPU's work."""

import contextlib

import torch

DEVICE = torch.device("cpu") if gpu is None else torch.device("cuda", gpu)


def use_gpu():
    if torch.version.cuda is None:
        raise Unavailable(f"PyTorch {torch.__version__} was built without CUDA")
    if torch.cuda.device_count() <= gpu:
        raise Unavailable(f"no GPU: PyTorch finds no cuda:{gpu}")
    torch.cuda.set_device(DEVICE)
    facts["gpu"] = torch.cuda.get_device_name(DEVICE)
    facts["cuda"], facts["cudnn"] = torch.version.cuda, torch.backends.cudnn.version()
    # cuBLAS may otherwise add parts of a sum in 16 bits, and a bound for that would see little.
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    facts["reduced_precision_reductions"] = "off"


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
