# What `framework: triton` adds to `framework: torch`.
format: 1
framework: torch

packages: [torch==2.13.0, triton==3.7.1]
platforms: sys_platform == "linux"

prelude_files: [interpreter.py]

defaults:
  unsupported:
    - when: dtype == "bfloat16" and facts["triton_interpreter"] == "on"
      reason: >-
        Triton's interpreter is documented not to support bfloat16. It computes on the bits as if
        they were integers, and truncates when it converts from float32.
