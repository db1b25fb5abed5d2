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

struct Layout {
  // The line that every row must be as wide as.
  const Record& model() const { return header ? *header : sample.front(); }

  char separator = ',';
  std::optional<Record> header;
  std::vector<int64_t> titles;  // The lines above the rows that are neither header nor comment.
  std::vector<Record> sample;   // The first rows: at least one.
};

// The rows start at the first line that holds a number, so a line that does is never passed over.
absl::StatusOr<Layout> FindLayout(std::string_view text, const ReadOptions& options);

}  // namespace vernier::io
