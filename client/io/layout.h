// Finds how a table is laid out, from its first lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/read.h"
#include "client/io/records.h"

namespace vernier::io {

// The first lines of a table.
struct Head {
  Stretch stretch;
  int64_t line = 1;
};

struct Layout {
  // The line that every row must be as wide as.
  const Record& model() const { return header ? *header : sample.front(); }

  char separator = ',';
  std::optional<Record> header;
  std::vector<int64_t> titles;  // The lines above the rows that are neither header nor comment.
  std::vector<Record> sample;   // The first rows: at least one.
};

// A line that could be a row of the table is never passed over. The records refer to `head`.
absl::StatusOr<Layout> FindLayout(const Head& head, const ReadOptions& options);

}  // namespace vernier::io
