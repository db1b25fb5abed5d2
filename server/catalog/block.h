// Points in host memory, on their way into or out of a set.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/metric/domain.h"
#include "kernels/points.h"
#include "server/catalog/strings.h"

namespace vernier::server {

// Rows to write, whose values it borrows; or the ids of rows to delete.
struct Block {
  int64_t rows() const { return values.rows; }
  int64_t IdOf(int64_t row) const { return ids.empty() ? first_id + row : ids[row]; }
  // Of all but the values.
  int64_t bytes() const {
    return static_cast<int64_t>(sizeof(Block) + defects.capacity() +
                                ids.capacity() * sizeof(int64_t)) +
           string_ids.bytes() + labels.bytes();
  }

  kernels::PointsView values;               // A deletion has only their number.
  std::vector<kernels::DefectSet> defects;  // One for each row of values.
  bool deletes = false;
  int64_t first_id = 0;  // If `ids` is empty, row r has the id first_id + r.
  std::vector<int64_t> ids;
  Strings string_ids;
  Strings labels;  // As JoinLabels gives them.
};

}  // namespace vernier::server
