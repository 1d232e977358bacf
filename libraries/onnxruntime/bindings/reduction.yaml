# Reductions, scans and orderings.
format: 1

presets:
  truths:
    dtypes: [bool]
    dtypes_reason: Only of bool is an extreme a truth value.
    unsupported: {when: not x.size, reason: It refuses them ("not defined for empty set with bool type").}

operators:
  sum, mean, prod, max, min:
    name: op.Reduce{{ op.title() }}
    call: reduced(op.Reduce{{ op.title() }}, x, axis, keepdims)
  all_of: {use: truths, name: op.ReduceMin, call: "reduced(op.ReduceMin, x, axis, keepdims)"}
  any_of: {use: truths, name: op.ReduceMax, call: "reduced(op.ReduceMax, x, axis, keepdims)"}
  logsumexp: {name: op.ReduceLogSumExp, call: "reduced(op.ReduceLogSumExp, x, axis, keepdims)"}
  lp_norm:
    - {name: op.ReduceL1, attrs: {order: 1}, call: "reduced(op.ReduceL1, x, axis, keepdims)"}
    - {name: op.ReduceL2, attrs: {order: 2}, call: "reduced(op.ReduceL2, x, axis, keepdims)"}
  multi_sum_sq:
    name: op.ReduceSumSquare
    call: op.Concat(*[op.Reshape(op.ReduceSumSquare(x), [1]) for x in xs], axis=0)
  argmax, argmin: op.Arg{{ op[3:].title() }}(x, axis=axis, keepdims=keepdims)
  cumsum: op.CumSum(*along(x, axis), exclusive=exclusive, reverse=reverse)
  cumprod: op28.CumProd(*along(x, axis), exclusive=exclusive, reverse=reverse)

  top_k: {name: op.TopK, call: "top_k(x, k, axis, largest)"}
  top_k_dynamic:
    other_dtypes: [int64]
    name: op.TopK
    call: op.TopK(x, op.Reshape(k, [1]), axis=axis, largest=largest, outputs=2)
  sort, sort_descending: {name: op.TopK, call: 'top_k(x, None, axis, {{ op != "sort" }})[0]'}
  argsort, argsort_descending: {name: op.TopK, call: 'top_k(x, None, axis, {{ op != "argsort" }})[1]'}
  unique: op.Unique(x, axis=axis)
  unique_all: op.Unique(x, axis=axis, outputs=4)
  unique_with_counts:
    other_dtypes: [int64]
    name: op.Unique
    call: |
      values, _, inverse, counts = op.Unique(x, sorted=0, outputs=4)
      values, inverse, counts
