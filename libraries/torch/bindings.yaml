# PyTorch, eager or compiled, on the CPU or with CUDA. The operators are bound in bindings/.
format: 1
framework: torch

packages: [torch==2.13.0]
constraints: [numpy==2.4.6]

import_dirs: []
prelude_files: [support/*.py]
version: torch.__version__
fork: true
reproducer: torch
options: [tf32, compile]

defaults:
  views: [offset, strided, transposed, channels_last, shuffled, broadcast, overlapping]
  gradient_views: true
  forms: [twice, again, extremes, strided_cotangent, transposed_cotangent, broadcast_cotangent,
          one_thread, many_threads]
  rejects: [shapes, axes, indices]
  dtypes: [bool, int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64, pyint, pyfloat]

presets:
  # It takes `out=`. That may be an input only where each element depends on one of each input.
  into:
    forms: [twice, again, extremes, strided_cotangent, transposed_cotangent, broadcast_cotangent,
            one_thread, many_threads, out, strided_out, transposed_out]
  over:
    forms: [twice, again, extremes, strided_cotangent, transposed_cotangent, broadcast_cotangent,
            one_thread, many_threads, out, strided_out, transposed_out, in_place, in_place_second]
  fewer_indices:
    unsupported:
      - when: form and form.startswith(("short_indices", "long_x", "long_values"))
        reason: Its indices are documented to be no longer than its other tensors, and may be shorter.
  floats:
    dtypes: [float16, bfloat16, float32, float64]
    dtypes_reason: It refuses integers and truth values.
  wide_floats:
    dtypes: [float32, float64]
    dtypes_reason: It is documented for float32, float64 and complex dtypes.
  numbers:
    dtypes: [int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64, pyint, pyfloat]
    dtypes_reason: It refuses bool.
  # PyTorch stores and moves these dtypes, and computes little with them.
  stored:
    dtypes: [bool, int8, uint8, int16, uint16, int32, uint32, int64, uint64,
             float8_e4m3fn, float8_e5m2, float16, bfloat16, float32, float64]
  wide_on_the_cpu:
    unsupported:
      - when: device == "cpu" and dtype in ("float16", "bfloat16")
        reason: The CPU refuses 16-bit floats ("not implemented for 'Half'").
  real:
    differences:
      - when: dtype not in floats
        dtype: float32
        reason: Integers are promoted to the default dtype, which is float32.
  composite:
    precision:
      - when: dtype == "float16"
        working: float16
        accumulator: float32
        reason: &composite >-
          It has no kernel, but calls other operators (in Python, or as CompositeImplicitAutograd),
          each of which gives a tensor of the input's dtype.
      - {when: dtype == "bfloat16", working: bfloat16, accumulator: float32, reason: *composite}
  gradient_from_the_result:
    precision:
      - when: bool(grad)
        relative_tails: false
        reason: >-
          Its backward operator (sigmoid_backward, tanh_backward) is given only the result, which no longer
          tells x once it has rounded to 1.
  by_its_formula:
    precision:
      - relative_tails: false
        reason: It is computed by the formula in its documentation, whose terms cancel.
  narrow_sums:
    precision:
      - when: dtype == "float16"
        accumulator: float16
        reason: &in_the_result It adds each term to the result, which has the input's dtype.
      - {when: dtype == "bfloat16", accumulator: bfloat16, reason: *in_the_result}
  narrow_partial_sums:
    precision:
      - when: grad and dtype == "float16"
        accumulator: float16
        pairwise: true
        reason: &by_parts >-
          A parameter's gradient is summed for each sample or channel, stored in the input's dtype,
          and summed again.
      - {when: grad and dtype == "bfloat16", accumulator: bfloat16, pairwise: true, reason: *by_parts}
  # The facts say what PyTorch's switches and the device allow, after the option `tf32`.
  cublas:
    precision:
      - when: dtype == "float32" and facts["tf32_matmul"] == "on"
        inputs: tf32
        reason: With torch.backends.cuda.matmul.fp32_precision at "tf32", factors keep 10 bits.
  cudnn_conv:
    precision:
      - when: dtype == "float32" and facts["tf32_conv"] == "on"
        inputs: tf32
        reason: torch.backends.cudnn.conv.fp32_precision is "tf32", as it is by default.
  cudnn_rnn:
    precision:
      - when: dtype == "float32" and facts["tf32_rnn"] == "on"
        inputs: tf32
        reason: torch.backends.cudnn.rnn.fp32_precision is "tf32", as it is by default.
