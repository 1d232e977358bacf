"""Runs calls under `torch.compile`, on a target with the option `compile`."""

import functools
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch


class Compiler:
    """Holds one compiled call at a time, and counts how often compiled code has run."""

    def __init__(self, backend):
        self.backend, self.runs = torch._dynamo.lookup_backend(backend), 0
        self.key = self.compiled = None

    def counting(self, graph, examples):
        code = self.backend(graph, examples)

        def counted(*args):
            self.runs += 1
            return code(*args)

        return counted

    def call(self, function, tensors, attrs, dynamic):
        if (key := (function, repr(attrs), dynamic)) != self.key:
            # Or what was compiled for one case would decide how the next is.
            torch.compiler.reset()
            settings = {"backend": self.counting, "dynamic": dynamic, "fullgraph": True}
            self.key, self.compiled = key, torch.compile(function, **settings)
        try:
            return self.compiled(*tensors, **attrs)
        except (torch._dynamo.exc.Unsupported, torch._dynamo.exc.UserError) as error:
            why = str(error).strip().partition("\n")[0]
            raise Absent(f"torch.compile would leave it to eager mode: {why}") from None


def kernel_tools():
    """A digest of the C++ compiler and of PyTorch's headers. Inductor's cache overlooks both."""
    compiler = os.environ.get("CXX", "clang++" if sys.platform == "darwin" else "g++")
    headers = Path(torch.__file__).parent / "include"
    vectors = f"-DCPU_CAPABILITY_{torch.backends.cpu.get_cpu_capability().split()[0]}"
    prefix = headers / "torch/csrc/inductor/cpp_prefix.h"
    digest = hashlib.sha256()
    for words in (["--version"], ["-E", "-xc++", "-std=c++20", vectors, f"-I{headers}", prefix]):
        try:
            digest.update(subprocess.check_output([compiler, *words]))
        except FileNotFoundError:
            raise Unavailable(f"torch.compile needs the C++ compiler {compiler}") from None
    return digest.hexdigest()[:16]


@functools.cache
def target_compiler():
    """Started by the first adapter, so that a library's prelude can register a backend."""
    import torch._functorch.config
    import torch._inductor.config

    if (backend := facts["compile"]) not in torch.compiler.list_backends(exclude_tags=()):
        raise ValueError(f"`compile` is off, or a backend such as inductor, and not {backend!r}")
    made = Compiler(backend)
    torch._dynamo.config.suppress_errors = False
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit = 1024
    # Kernels are kept by their source. These two caches keep whole graphs, and would not notice
    # that a custom operator has a new backward formula.
    torch._inductor.config.fx_graph_cache = torch._functorch.config.enable_autograd_cache = False
    torch._inductor.config.compile_threads = 1  # jobs already share the cores
    # The first compilation sets much up, which must not count against a case's time limit.
    made.call(lambda x: x.exp(), [torch.ones(64, device=DEVICE)], {}, False)
    if not made.runs:
        raise RuntimeError("torch.compile ran no compiled code; is it switched off by a variable?")
    return made


def keep_kernels(cache):
    folder = Path(cache, kernel_tools() if gpu is None else "gpu")
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = str(folder)  # under which Inductor keeps its precompiled headers
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder / "kernels")


facts["compile"] = options.get("compile", "off")
COMPILES = facts["compile"].lower() not in ("off", "false")
if COMPILES:
    os.environ.pop("MALLOC_PERTURB_", None)  # glibc has read it, and it would slow the compiler
if COMPILES and "OPGATE_CACHE_DIR" in os.environ:
    keep_kernels(os.environ["OPGATE_CACHE_DIR"])
