format: 1

anchors:
  - &plain "{{ opn(op, inputs, outputs, attributes | join(', ')) }}"
  - &indices
    other_dtypes: [int32, int64]
    dtypes_reason: opnative's indices are int32 or int64.

operators:
  increment, is_empty, flatten_range, where, where_scalar: *plain
  logical_and, logical_or, logical_xor, logical_not, less_aligned, less_equal_aligned: *plain
  merge_lod_tensor, crf_decoding: *plain

  select:
    call: *plain
    other_dtypes: [bool, int8]
    dtypes_reason: opn_select's condition is bool or int8.
  one_hot, gather_nd:
    <<: *indices
    call: *plain
  take:
    <<: *indices
    call: "{{ opn(op, inputs, outputs, 'item(axis), index_mode_of(mode)') }}"

  squeeze: "{{ opn(op, inputs, outputs, 'items(axis), count(axis)') }}"
  unsqueeze: "{{ opn(op, inputs, outputs, 'items(axes), count(axes)') }}"
  broadcast_to: "{{ opn(op, inputs, outputs, 'items(shape), count(shape)') }}"

  all_of, any_of:
    name: opn_{{ op[:3] }}
    call: "{{ opn(op[:3], inputs, outputs, 'items(axis), count(axis), keepdims') }}"
  argmax_int32:
    name: opn_argmax
    call: "{{ opn('argmax', inputs, outputs, 'axis, keepdims') }}"
  top_k: |
    const int64_t length = axis ? {{ x.shape["*axis"] }} : {{ x.size }};
    {{ opn(op, inputs, outputs, 'k.value_or(length), item(axis), largest') }};

  nonzero, take_dynamic, top_k_dynamic, broadcast_to_dynamic, tile_dynamic:
    call: "{{ sized(op, inputs, outputs, attributes | join(', ')) }}"
  split_lod_tensor: "{{ sized(op, inputs, outputs, 'dtype_of(true_offsets)') }}"
  unique_with_counts: |
    Result distinct, sizes;
    check(opn_unique_with_counts(&context, Argument(x), &distinct, Argument(inverse), &sizes));
    distinct.assign_to(values);
    sizes.assign_to(counts);

  cast_then_where:
    name: opn_cast+opn_where
    call: |
      Result truths(OPN_BOOL, condition);
      check(opn_cast(&context, Argument(condition), truths));
      check(opn_where(&context, truths, Argument(x), Argument(y), Argument(out)));
  cast_then_all_then_cast:
    name: opn_cast+opn_all+opn_cast
    call: |
      Result truths(OPN_BOOL, x), all(OPN_BOOL, out);
      check(opn_cast(&context, Argument(x), truths));
      check(opn_all(&context, truths, items(axis), count(axis), keepdims, all));
      check(opn_cast(&context, all, Argument(out)));
  less_then_cast:
    name: opn_less+opn_cast
    call: |
      Result less(OPN_BOOL, out);
      check(opn_less(&context, Argument(x), Argument(y), less));
      check(opn_cast(&context, less, Argument(out)));
  split_then_merge:
    name: opn_split_lod_tensor+opn_merge_lod_tensor
    call: |
      Result if_true, if_false, true_offsets, false_offsets;
      check(opn_split_lod_tensor(&context, Argument(x), Argument(mask), Argument(offsets),
                                 dtype_of(out_offsets), &if_true, &if_false, &true_offsets,
                                 &false_offsets));
      check(opn_merge_lod_tensor(&context, if_true, if_false, Argument(mask), true_offsets,
                                 false_offsets, Argument(out), Argument(out_offsets)));
