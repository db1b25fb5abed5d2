// Rows that a search scores one by one, with no index. Every pointer here is to device memory.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/points.h"
#include "kernels/portable.h"

namespace vernier::kernels {

// Some rows of one segment. Those that are not live are skipped.
struct LoosePart {
  VERNIER_INLINE int32_t RowAt(int32_t i) const { return rows != nullptr ? rows[i] : i; }
  VERNIER_INLINE int64_t IdOf(int32_t row) const {
    return ids != nullptr ? ids[row] : target.first_id + row;
  }

  Target target;
  const int64_t* ids = nullptr;   // Of all the segment's rows. Null if they are dense.
  const int32_t* rows = nullptr;  // Null if the part is all of them.
  int32_t size = 0;
  uint32_t* marks = nullptr;  // The segment's, if the goal marks.
};

// The ids that each query must not reach.
struct DeniedIds {
  VERNIER_INLINE bool Holds(int64_t query, int64_t id) const {
    if (starts == nullptr) return false;
    const int64_t* mine = ids + starts[query];
    const int64_t count = starts[query + 1] - starts[query];
    const int64_t place = PartitionPoint(count, [&](int64_t i) { return mine[i] < id; });
    return place < count && mine[place] == id;
  }

  const int64_t* starts = nullptr;  // One for each query, then the end. Null if none is denied.
  const int64_t* ids = nullptr;     // Ascending for each query.
};

struct LooseJob {
  static constexpr int kMaxParts = 16;

  void Add(const LoosePart& part) {
    parts[part_count++] = part;
    size += part.size;
  }

  Batch batch;
  DeniedIds denied;
  LoosePart parts[kMaxParts];  // Of one type.
  int part_count = 0;
  int32_t size = 0;  // Of all the parts together.

  // If not null, the job takes back what an index counted: it pairs its i-th row with this query
  // alone, and lowers that query's total if the row is in reach. The goal is kCount.
  const int32_t* uncount_for = nullptr;
};

}  // namespace vernier::kernels
