// Reads records of one size, a block at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/io/source.h"

namespace vernier::io {

struct Blocks {
  // Whole records, valid until the next call. None at the end.
  std::function<absl::StatusOr<std::string_view>()> next;
  std::optional<int64_t> count;  // Of all the records, if that is known.
};

// What a header promises.
struct Extent {
  int64_t count = 0;
  int64_t size = 0;           // Of a record: at least 1.
  int64_t slack = INT64_MAX;  // The most bytes that may follow the last.
};

// How many records of `size` make a block.
int64_t RecordsPerBlock(int64_t size);

// Records that lie one after another, from the source's position on.
absl::StatusOr<Blocks> RowMajor(Source& source, Extent extent);

// Records that are stored as all their first values, then all their second, and so on.
absl::StatusOr<Blocks> ColumnMajor(Source& source, Extent extent, int64_t value_size);

}  // namespace vernier::io
