targets:
  # This installs PyTorch, about 3 GB on Linux. To use an environment that has it, add `python: PATH`.
  # For a GPU, add `device: gpu`.
  mylib: {library: mylib}
