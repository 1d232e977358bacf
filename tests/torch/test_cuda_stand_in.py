"""PyTorch's GPU path, against a stand-in for `torch.cuda`."""

import json
import os
import subprocess

import pytest
from harness import ROOT, TORCH_PYTHON, need

pytestmark = pytest.mark.slow

# Runs the set-up with PyTorch's real switches, and made-up answers from torch.cuda.
WITH_A_STAND_IN = """
import json, sys
from pathlib import Path
import torch

sys.path.append(sys.argv.pop(1))
from opgate_calling import Adapter, Fatal, Unavailable, Unsupported

def set_up(gpu, capability, **options):
    torch.cuda.get_device_capability = lambda device: capability
    names = {"gpu": gpu, "options": options, "facts": {}, "COMPILES": False}
    names |= {one.__name__: one for one in (Adapter, Fatal, Unavailable, Unsupported)}
    for file in sys.argv[1:]:
        exec(Path(file).read_text(), names)
    return names

def tf32(*args, **options):
    facts = set_up(*args, **options)["facts"]
    return [name for name in ("matmul", "conv", "rnn") if facts[f"tf32_{name}"] == "on"]

def fail(*args):
    raise RuntimeError("CUDA error")

def ending(wait):
    torch.cuda.synchronize = wait
    try:
        with set_up(0, (9, 0))["on_device"]():
            fail()
    except Exception as error:
        return type(error).__name__

def outcome(work):
    try:
        return work()
    except Exception as error:
        return type(error).__name__

def refused(words):
    def choose(device):
        raise RuntimeError(words)
    torch.cuda.set_device = choose
    found = outcome(lambda: set_up(0, (9, 0)))
    torch.cuda.set_device = lambda device: None
    return found

def out_of_memory(elements):
    def allocate():
        raise torch.cuda.OutOfMemoryError
    adapter = set_up(0, (9, 0))["Eager"]()
    adapter.begin([(elements,)])
    return outcome(lambda: adapter.call(allocate, [], {}, "default"))

def poisoned():
    def segment(kind, *blocks, device=0):
        blocks = [{"size": size, "state": state} for size, state in blocks]
        return {"device": device, "segment_type": kind, "blocks": blocks}
    torch.cuda.memory_snapshot = lambda: [
        segment("small", (512, "active_allocated"), (2**21 - 512, "inactive")),
        segment("large", (5 << 20, "inactive")),
        segment("large", (7 << 20, "inactive"), device=1),
    ]
    filled = []
    torch.full = lambda shape, value, **_: filled.append([*shape, value])
    return set_up(0, (9, 0))["Eager"]().call(lambda: list(filled), [], {}, "default")

ones = torch.ones
torch.ones = lambda count, device: ones(count)
torch.cuda.memory_snapshot = list
torch.cuda.synchronize = lambda device: None
torch.version.cuda = "13.0"
torch.cuda.device_count = lambda: 1
torch.cuda.set_device = lambda device: None
torch.cuda.get_device_name = lambda device: "a card"
print(json.dumps({
    "default": tf32(0, (9, 0)),
    "on": tf32(0, (9, 0), tf32="on"),
    "on, before Ampere": tf32(0, (7, 5), tf32="on"),
    "on, on the CPU": tf32(None, None, tf32="on"),
    "off": tf32(0, (9, 0), tf32="off"),
    "gpu": set_up(0, (9, 0))["facts"]["gpu"],
    "old driver": refused("The NVIDIA driver on your system is too old (found version 11040)."),
    "broken card": refused("CUDA error: uncorrectable ECC error encountered"),
    "out of memory": [out_of_memory(100), out_of_memory(1 << 30)],
    "poisoned": poisoned(),
    "passing error": ending(lambda device: None),
    "sticky error": ending(fail),
}))
"""


def test_the_cuda_set_up_and_adapter():
    need(str(TORCH_PYTHON))
    files = ["templates/workers/python", "templates/frameworks/torch/device.py"]
    files += ["templates/frameworks/torch/adapter.py", "libraries/torch/support/switches.py"]
    command = [TORCH_PYTHON, "-c", WITH_A_STAND_IN, *(ROOT / name for name in files)]
    env = {name: value for name, value in os.environ.items() if "TF32" not in name}
    env["MALLOC_PERTURB_"] = "165"
    assert json.loads(subprocess.check_output(command, env=env)) == {
        "default": ["conv", "rnn"],
        "on": ["matmul", "conv", "rnn"],
        "on, before Ampere": [],
        "on, on the CPU": [],
        "off": [],
        "gpu": "a card",
        "old driver": "Unavailable",
        "broken card": "RuntimeError",
        "out of memory": ["OutOfMemoryError", "Unsupported"],
        "poisoned": [[5 << 20, 0x5A], [1 << 20, 0x5A], [(1 << 20) - 512, 0x5A]],
        "passing error": "RuntimeError",
        "sticky error": "Fatal",
    }
