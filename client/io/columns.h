// Decides which of a file's columns are the coordinates. Positions here count from 0.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/layout.h"
#include "client/io/read.h"

namespace vernier::io {

// The positions that ReadOptions::columns asks for, among `width` columns with `names` or none.
absl::StatusOr<std::vector<int64_t>> FindColumns(std::span<const std::string> asked,
                                                 std::span<const std::string_view> names,
                                                 int64_t width);

// The columns asked for; or else latitude and longitude; or x, y and any z; or all but text and
// ids. Refuses where that could be the wrong choice. `xyz` says that an unnamed table starts with
// x, y and z.
absl::StatusOr<std::vector<int64_t>> ChooseColumns(const Layout& layout, const ReadOptions& options,
                                                   bool xyz);

// For messages: a few of `columns`, by name, or failing that by position from 1.
std::string ListColumns(const Layout& layout, std::span<const int64_t> columns);

}  // namespace vernier::io
