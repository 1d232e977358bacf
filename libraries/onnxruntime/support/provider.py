"""Chooses the execution provider, and opens sessions that use no other."""

import ctypes
import re
import sys

import numpy as np
import onnxruntime as ort
from numpy._core._multiarray_umath import __cpu_features__

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_NAMED = options.get("provider", CPU if gpu is None else CUDA)
PROVIDER = _NAMED if _NAMED.endswith("ExecutionProvider") else f"{_NAMED}ExecutionProvider"
LEVELS = {
    "unoptimised": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "optimised": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
SESSIONS = {"threads": int(options.get("threads", 1))}
_NO_KERNEL = re.compile(
    r"(Could not find an implementation|Failed to find kernel) for \w+\(\d+\)"
    r"|Type '[\w()]+' of input parameter .* is invalid"
)
_FALLS_BACK = re.compile(r"This session contains graph nodes that are assigned to the default CPU")


def provider_options():
    """CUDA's provider rounds float32 factors to TF32 unless it is told not to."""
    usual = {"device_id": str(gpu or 0), "use_tf32": "0"} if PROVIDER == CUDA else {}
    pairs = [one.partition("=") for one in options.get("provider_options", "").split()]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("provider_options must be like 'name=value other=value'")
    return {**usual, **{name: value for name, _, value in pairs}}


def new_session(serialised, mode, alone=True):
    settings = ort.SessionOptions()
    settings.graph_optimization_level = LEVELS[mode]
    settings.intra_op_num_threads = SESSIONS["threads"]
    settings.log_severity_level = 4  # each error is raised too
    # An arena would hide an unwritten output from MALLOC_PERTURB_.
    settings.enable_cpu_mem_arena = False
    if alone and PROVIDER != CPU:
        settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    providers = [(PROVIDER, provider_options())]
    return ort.InferenceSession(serialised, settings, providers, enable_fallback=False)


def session(serialised, mode):
    """A new session. None is kept, since a run may overwrite its own session's initialisers.

    Whether the provider has the kernels is decided by the graph as it was written. So an optimiser
    that makes a node with no kernel is at fault, and a graph that the CPU folds to a constant
    earns no other provider a pass.
    """
    if mode != "unoptimised":
        session(serialised, "unoptimised")
    try:
        return new_session(serialised, mode)
    except Exception as error:
        if _FALLS_BACK.search(str(error)):
            raise Unsupported(f"{PROVIDER} leaves a node of the graph to the CPU") from None
        refusal = _NO_KERNEL.search(str(error))
        if refusal and mode == "unoptimised":
            raise Unsupported(refusal.group()) from None
        raise


def set_up_provider():
    available = ort.get_available_providers()
    if PROVIDER not in available:
        raise Unavailable(f"this ONNX Runtime has no {PROVIDER}, only {', '.join(available)}")
    if gpu is not None and PROVIDER == CPU:
        raise Unavailable(f"{CPU} uses no GPU")
    if PROVIDER == CUDA:
        ort.preload_dlls()
    # A provider whose libraries or device are missing is listed all the same.
    probe, _ = model([op.Relu(Input(np.ones(1, "float32")))])
    try:
        started = new_session(probe, "unoptimised", alone=False).get_providers()
    except RuntimeError as error:
        raise Unavailable(f"{PROVIDER} did not start: {error}") from None
    if PROVIDER not in started:
        raise Unavailable(f"{PROVIDER} did not start")
    facts["provider"] = PROVIDER
    for fact, feature in (("avx512", "AVX512F"), ("avx512_vnni", "AVX512VNNI")):
        facts[fact] = "yes" if __cpu_features__.get(feature) else "no"
    if gpu is not None:
        facts["gpu"] = card_name() if PROVIDER in (CUDA, "TensorrtExecutionProvider") else PROVIDER


def card_name():
    """ONNX Runtime does not say, so the driver is asked."""
    driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    driver.cuDeviceGet(ctypes.byref(device), gpu)
    driver.cuDeviceGetName(name, len(name), device)
    return name.value.decode()
