// Decides which of a file's columns are the coordinates. Positions here count from 0.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/layout.h"
#include "client/io/read.h"

namespace vernier::io {

struct Selection {
  bool IsTag(int64_t column) const { return column == id || column == label; }

  std::vector<int64_t> coordinates;
  std::optional<int64_t> id;
  std::optional<int64_t> label;
};

// The columns that `options` asks for, among `width` columns with `names` or none.
absl::StatusOr<Selection> FindColumns(const ReadOptions& options,
                                      std::span<const std::string_view> names, int64_t width);

// The columns asked for; or else latitude and longitude; or x, y and any z; or all but text and
// ids. Refuses where that could be the wrong choice. `xyz` says that an unnamed table starts with
// x, y and z.
absl::StatusOr<Selection> ChooseColumns(const Layout& layout, const ReadOptions& options, bool xyz);

// For messages: a few of `columns`, by name, or failing that by position from 1.
std::string ListColumns(const Layout& layout, std::span<const int64_t> columns);

}  // namespace vernier::io
