# `make site` builds site/, and fails on a broken link. `mkdocs serve` shows it as you edit.
site_name: opgate
strict: true
use_directory_urls: false
exclude_docs: tools/
hooks: [docs/tools/site_hooks.py]
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
theme: {name: readthedocs, highlightjs: false, navigation_depth: 2}
extra_css: [site.css]
markdown_extensions:
  - tables
  - pymdownx.escapeall
  - pymdownx.superfences
  - toc: {permalink: "#"}

nav:
  - opgate: index.md
  # tests/manual runs every command of the pages under Tasks.
  - Tasks:
      - tutorial.md
      - kernels.md
      - failures.md
      - releases.md
      - known-issues.md
      - fuzzing.md
      - benchmarks.md
      - own-operators.md
  - Reference:
      - verdicts.md
      - configuration.md
      - libraries.md
      - forms.md
      - compiled.md
      - reports.md
      - reruns.md
      - ci.md
      - platforms.md
      - shipped.md
      - measurements.md
      - architecture.md
  - Keys:
      - keys/config.md
      - keys/bindings.md
      - keys/known-issues.md
      - keys/operator.md
  - Operators:
      - operators/index.md
      - operators/unary.md
      - operators/binary.md
      - operators/comparison.md
      - operators/reduction.md
      - operators/shape.md
      - operators/indexing.md
      - operators/sorting.md
      - operators/matmul.md
      - operators/linalg.md
      - operators/nn.md
      - operators/loss.md
      - operators/model.md
      - operators/random.md
      - operators/sequence.md
      - operators/fused.md
      - operators/program.md
      - operators/graph.md
      - operators/optimizer.md
  - Defects found:
      - PyTorch: defects/torch.md
      - JAX: defects/jax.md
      - ONNX Runtime: defects/onnxruntime.md
      - ggml: defects/ggml.md
      - SLEEF: defects/sleef.md
      - MXNet: defects/mxnet.md
  - changelog.md
