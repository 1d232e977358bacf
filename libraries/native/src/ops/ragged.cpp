// Operators on ragged tensors. Offsets and masks are checked and followed on the host, and only
// the rows are moved on the device.
#include <initializer_list>

#include "exec/each.h"
#include "exec/transfer.h"
#include "kernels/crf.h"
#include "ops/rows.h"

using namespace opn;

static int64_t row_count(const Dims& shape, const char* name) {
  if (shape.rank == 0) throw invalid() << name << " has rank 0, and so no rows";
  return shape[0];
}

static Dims with_rows(Dims shape, int64_t rows) {
  shape[0] = rows;
  return shape;
}

namespace opn {

// Where each item's rows start. Without a tensor of offsets, each row is an item.
class Offsets {
 public:
  Offsets(opn_device device, opn_in tensor, const char* name, int64_t rows)
      : items_(tensor ? item_count(tensor, name) : rows), values_(OPN_CPU, items_ + 1) {
    int64_t* values = values_.data();
    if (!tensor) {
      for (int64_t item = 0; item <= items_; ++item) values[item] = item;
      return;
    }
    download_integers(device, tensor, values, items_ + 1);
    bool rising = values[0] == 0 && values[items_] == rows;
    for (int64_t item = 0; item < items_; ++item) rising &= values[item] <= values[item + 1];
    if (!rising) throw invalid() << name << " should rise from 0 to " << rows;
  }

  int64_t items() const { return items_; }
  int64_t operator[](int64_t item) const { return values_.data()[item]; }

 private:
  static int64_t item_count(opn_in tensor, const char* name) {
    const Dims shape = shape_of(tensor, name);
    if (shape.rank == 1 && shape[0] > 0) return shape[0] - 1;
    throw invalid() << name << " has shape " << shape << ", should be a vector, and not empty";
  }

  int64_t items_;
  Workspace<int64_t> values_;
};

class ChosenItems {
 public:
  ChosenItems(opn_device device, opn_in mask, int64_t items) : values_(OPN_CPU, items) {
    const bool* data = data_of<bool>(mask, "mask", Dims{2, {items, 1}});
    if (items > 0) memory_of(device).download(values_.data(), data, items);
  }

  bool operator[](int64_t item) const { return values_.data()[item] != 0; }

 private:
  Workspace<uint8_t> values_;
};

// A ragged result, put together item by item.
class Selection {
 public:
  Selection(int64_t most_items, int64_t most_rows)
      : offsets_(OPN_CPU, most_items + 1), rows_(OPN_CPU, most_rows) {
    offsets_.data()[0] = 0;
  }

  void add(const Offsets& source, int64_t item, bool of_other = false) {
    for (int64_t row = source[item]; row < source[item + 1]; ++row) {
      rows_.data()[row_count_++] = of_other ? ~row : row;
    }
    offsets_.data()[++item_count_] = row_count_;
  }

  int64_t rows() const { return row_count_; }
  Dims offsets_shape() const { return {1, {item_count_ + 1}}; }

  void write(opn_device device, opn_in x, void* out, opn_out offsets,
             const void* other = nullptr) const {
    Workspace<int64_t> rows(device, row_count_);
    rows.upload(rows_.data(), row_count_);
    copy_rows(device, x, lines_of(shape_of(x, "x"), 0, 1), rows.data(), row_count_, out, other);
    upload_integers(device, offsets, offsets_.data(), item_count_ + 1);
  }

 private:
  Workspace<int64_t> offsets_, rows_;
  int64_t item_count_ = 0, row_count_ = 0;
};

}  // namespace opn

opn_status opn_split_lod_tensor(opn_ctx ctx, opn_in x, opn_in mask, opn_in offsets,
                                opn_dtype offset_dtype, opn_result* if_true, opn_result* if_false,
                                opn_result* true_offsets, opn_result* false_offsets) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const Offsets starts(device, offsets, "offsets", row_count(shape, "x"));
    const ChosenItems chosen(device, mask, starts.items());
    for (const bool side : {true, false}) {
      Selection selection(starts.items(), shape[0]);
      for (int64_t item = 0; item < starts.items(); ++item) {
        if (chosen[item] == side) selection.add(starts, item);
      }
      const opn_tensor rows =
          allocate(device, side ? if_true : if_false, side ? "if_true" : "if_false", x->dtype,
                   with_rows(shape, selection.rows()));
      const opn_tensor bounds = allocate(device, side ? true_offsets : false_offsets,
                                         side ? "true_offsets" : "false_offsets", offset_dtype,
                                         selection.offsets_shape());
      selection.write(device, x, rows.data, &bounds);
    }
  });
}

opn_status opn_merge_lod_tensor(opn_ctx ctx, opn_in if_true, opn_in if_false, opn_in mask,
                                opn_in true_offsets, opn_in false_offsets, opn_out out,
                                opn_out offsets) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(if_true, "if_true");
    const int64_t true_rows = row_count(shape, "if_true");
    const int64_t false_rows = row_count(shape_of(if_false, "if_false"), "if_false");
    const void* other = data_of(if_false, "if_false", if_true->dtype, with_rows(shape, false_rows));
    void* result = data_of(out, "out", if_true->dtype, with_rows(shape, true_rows + false_rows));
    const Offsets trues(device, true_offsets, "true_offsets", true_rows);
    const Offsets falses(device, false_offsets, "false_offsets", false_rows);
    const int64_t items = trues.items() + falses.items();
    const ChosenItems chosen(device, mask, items);

    Selection selection(items, true_rows + false_rows);
    int64_t used[2] = {0, 0};
    for (int64_t item = 0; item < items; ++item) {
      const Offsets& source = chosen[item] ? trues : falses;
      int64_t& next = used[chosen[item]];
      if (next == source.items()) {
        throw invalid() << "mask should be true for " << trues.items() << " items";
      }
      selection.add(source, next++, !chosen[item]);
    }
    Indices::output(offsets, "offsets", selection.offsets_shape(), selection.rows());
    selection.write(device, if_true, result, offsets, other);
  });
}

static void find_spans(opn_device device, const Dims& shape, opn_in bounds, PaddedSpan* spans) {
  if (shape.rank == 2) {
    const Offsets starts(device, bounds, "bounds", shape[0]);
    for (int64_t i = 0; i < starts.items(); ++i) {
      spans[i] = {starts[i], starts[i + 1], starts[i + 1]};
    }
    return;
  }
  data_of(bounds, "bounds", bounds->dtype, slice(shape, 0, 1));
  const Workspace<int64_t> lengths(OPN_CPU, shape[0]);
  download_integers(device, bounds, lengths.data(), shape[0]);
  for (int64_t i = 0; i < shape[0]; ++i) {
    const int64_t length = lengths.data()[i];
    if (length < 0 || length > shape[1]) {
      throw invalid() << "a length is " << length << ", should be from 0 to " << shape[1];
    }
    spans[i] = {i * shape[1], i * shape[1] + length, (i + 1) * shape[1]};
  }
}

opn_status opn_crf_decoding(opn_ctx ctx, opn_in emission, opn_in transition, opn_in bounds,
                            opn_in labels, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(emission, "emission");
    if ((shape.rank != 2 && shape.rank != 3) || shape[shape.rank - 1] == 0) {
      throw invalid() << "emission has shape " << shape << ", should have rank 2 or 3, and a tag";
    }
    const int64_t tags = shape[shape.rank - 1];
    const Dims rows = slice(shape, 0, shape.rank - 1);
    const int64_t sequences = element_count(shape_of(bounds, "bounds")) - (shape.rank == 2);
    const Workspace<PaddedSpan> found(OPN_CPU, sequences);
    find_spans(device, shape, bounds, found.data());
    Workspace<PaddedSpan> spans(device, sequences);
    spans.upload(found.data(), sequences);
    if (labels) data_of(labels, "labels", bounds->dtype, rows);
    dispatch(Floats{}, emission->dtype, [&](auto zero) {
      using T = decltype(zero);
      const Workspace<Wide<T>> scores(device, element_count(shape));
      for_each(device, sequences,
               Viterbi<T>{{data_of<T>(emission, "emission", shape)},
                          {data_of<T>(transition, "transition", Dims{2, {tags + 2, tags}})},
                          tags,
                          spans.data(),
                          scores.data(),
                          labels != nullptr,
                          Indices(labels ? labels : bounds),
                          data_of<int64_t>(out, "out", rows)});
    });
  });
}
