# Reductions, scans and statistics.
format: 1

presets:
  in_int64:
    differences:
      - when: dtype not in floats
        dtype: int64
        reason: Integers are totalled in int64, unless a `dtype` is given.
  one_dimension:
    unsupported:
      - when: isinstance(axis, tuple)
        reason: Its `dim` is one integer.

operators:
  sum, nansum: {use: "in_int64, into", call: "torch.{{ op }}({{ x }}, axis, keepdims, out={{ out }})"}
  count_true: torch.sum({{ x }}, axis, keepdims)
  mean: {use: into, call: "torch.mean({{ x }}, axis, keepdims, out={{ out }})"}
  sum_as: torch.sum({{ x }}, axis, keepdims, dtype=torch.{{ U }})
  mean_as: torch.mean({{ x }}, axis, keepdims, dtype=torch.{{ U }})
  prod:
    use: in_int64, one_dimension
    name: torch.prod
    call: |
      if axis is None:
          return torch.prod({{ x }}).reshape([1] * {{ x.rank }} * keepdims)
      torch.prod({{ x }}, axis, keepdims)
  max, min: {use: into, call: "torch.a{{ op }}({{ x }}, dims({{ x }}, axis), keepdims, out={{ out }})"}
  argmax, argmin: {use: into, call: "torch.{{ op }}({{ x }}, axis, keepdims, out={{ out }})"}
  flat_argmax, flat_argmin: {use: numbers, call: "torch.{{ op.removeprefix('flat_') }}({{ x }})"}
  all_of, any_of:
    call: torch.{{ op.removesuffix("_of") }}({{ x }}, axis, keepdims)
    differences:
      - when: dtype == "uint8"
        dtype: uint8
        reason: It documents a uint8 result for a uint8 input.
  logsumexp:
    {use: "composite, into", call: "torch.logsumexp({{ x }}, dims({{ x }}, axis), keepdims, out={{ out }})"}
  lp_norm: {use: into, call: "torch.linalg.vector_norm({{ x }}, order, axis, keepdims, out={{ out }})"}
  var, std:
    use: floats, into
    call: torch.{{ op }}({{ x }}, axis, correction=ddof, keepdim=keepdims, out={{ out }})
  moments:
    call: torch.var_mean({{ x }}, axis, correction=0, keepdim=keepdims)[::-1]
    precision:
      - exact_data: false
        reason: It updates a running mean, which divides at every element (WelfordOps in its headers).

  cumsum: {use: "in_int64, into", call: "torch.cumsum(*along({{ x }}, axis), out={{ out }})"}
  cumsum_as:
    call: torch.cumsum(*along({{ x }}, axis), dtype=torch.{{ U }})
    precision:
      - when: grad and T == "float16" != U
        working: float16
        accumulator: float32
        inputs: float16
        reason: &cast_back Its derivative first casts the cotangent to the input's dtype (derivatives.yaml).
      - {when: grad and T == "bfloat16" != U, working: bfloat16, accumulator: float32, inputs: bfloat16, reason: *cast_back}
      - {when: grad and T == "float32" != U, working: float32, reason: *cast_back}
  diff:
    use: into
    call: torch.diff({{ x }}, n, axis, out={{ out }})
    precision:
      - when: dtype == "float16" and n > 1
        working: float16
        reason: &recursive Higher differences are documented as torch.diff of torch.diff.
      - {when: dtype == "bfloat16" and n > 1, working: bfloat16, reason: *recursive}
  trace:
    use: in_int64
    call: torch.trace({{ x }})
    unsupported:
      - when: x.ndim != 2 or (offset, axis1, axis2) != (0, 0, 1)
        reason: It sums the main diagonal of one matrix.

  bincount: torch.bincount({{ x }}, minlength=minlength)
  weighted_bincount:
    call: torch.bincount({{ x }}, {{ weights }}, minlength)
    unsupported:
      - when: grad
        reason: It refuses them ("derivative for aten::bincount is not implemented").
