"""Sets TF32, and says which of PyTorch's kernels this processor gets."""

import os

import torch


def set_tf32(choice):
    """The bindings declare TF32 by the facts, which are read back from PyTorch."""
    settings = {"default": None, "on": "tf32", "off": "ieee"}
    if choice not in settings:
        raise ValueError(f"tf32 is default, on or off, not {choice!r}")
    cudnn = torch.backends.cudnn
    switches = {"matmul": torch.backends.cuda.matmul, "conv": cudnn.conv, "rnn": cudnn.rnn}
    # TF32 came with Ampere, and NVIDIA's variable overrides every switch.
    capable = gpu is not None and torch.cuda.get_device_capability(DEVICE) >= (8, 0)
    capable = capable and os.environ.get("NVIDIA_TF32_OVERRIDE") != "0"
    for name, switch in switches.items():
        if settings[choice]:
            switch.fp32_precision = settings[choice]
        facts[f"tf32_{name}"] = "on" if capable and switch.fp32_precision == "tf32" else "off"


def onednn_limit():
    return os.environ.get("ONEDNN_MAX_CPU_ISA", os.environ.get("DNNL_MAX_CPU_ISA", "")).upper()


def onednn_denied_vnni():
    """Whether the processor has 8-bit products that sum in 32 bits, and oneDNN may not use them."""
    lacking = onednn_limit() in ("SSE41", "AVX", "AVX2", "AVX512_CORE")
    return lacking and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def onednn_kernels():
    """The widest set that the processor has and oneDNN is allowed, as far as known issues ask."""
    most, has = onednn_limit(), torch.cpu.get_capabilities()
    if not has.get("avx512_vl") or most in ("SSE41", "AVX") or most.startswith("AVX2"):
        return "other"
    emulated = not has.get("avx512_bf16") or most in ("AVX512_CORE", "AVX512_CORE_VNNI")
    return "AVX512" if emulated else "AVX512_BF16"


if gpu is None:
    facts["cpu_kernels"] = torch.backends.cpu.get_cpu_capability()
    # Which 16-bit dtypes oneDNN takes depends on the processor. The rest get PyTorch's own kernels.
    facts["onednn_float16"] = torch.ops.mkldnn._is_mkldnn_fp16_supported()
    facts["onednn_bfloat16"] = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    facts["onednn_kernels"] = onednn_kernels()
    facts["onednn_denied_vnni"] = onednn_denied_vnni()
set_tf32(options.get("tf32", "default").lower())
