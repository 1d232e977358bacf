// A tensor seen as rows along its last axis. In its walks, a is the row and b the column.
#pragma once

#include "core/tensor.h"
#include "exec/walk.h"

namespace opn {

struct Matrix {
  Dims shape;
  Dims of_column, of_row;  // the shapes of one value for each row, and for each column
  int64_t rows, width;

  Matrix(opn_in tensor, const char* name) : shape(shape_of(tensor, name)) {
    if (shape.rank == 0) throw invalid() << name << " needs at least one axis";
    of_column = slice(shape, 0, shape.rank - 1);
    of_row = slice(shape, shape.rank - 1, shape.rank);
    rows = element_count(of_column);
    width = of_row[0];
  }

  Walk walk() const { return Walk(flat(), coordinate_strides(0, 2), coordinate_strides(1, 2)); }
  Split per_row() const { return over(1); }
  Split per_column() const { return over(0); }

 private:
  Dims flat() const { return {2, {rows, width}}; }

  Split over(int axis) const {
    return Split(flat(), only(axis), coordinate_strides(0, 2), coordinate_strides(1, 2));
  }
};

}  // namespace opn
