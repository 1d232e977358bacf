# What `framework: triton` adds to `framework: torch`.
format: 1
framework: torch

packages: [torch==2.13.0, triton==3.7.1]
platforms: sys_platform == "linux"

prelude: |
  import os
  if gpu is None:
      # Triton compiles only for GPUs. It reads this as it is imported.
      os.environ["TRITON_INTERPRET"] = "1"
  import triton
  facts["triton"] = triton.__version__
  facts["triton_interpreter"] = "on" if os.environ.get("TRITON_INTERPRET") == "1" else "off"

defaults:
  unsupported:
    - when: dtype == "bfloat16" and facts["triton_interpreter"] == "on"
      reason: >-
        Triton's interpreter is documented not to support bfloat16. It computes on the bits as if
        they were integers, and truncates when it converts from float32.
