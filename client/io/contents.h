// A file's bytes in memory.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace vernier::io {

struct Contents {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

// Maps a regular file, and reads anything else to its end. "-" is standard input.
absl::StatusOr<Contents> ReadContents(const std::string& path);

}  // namespace vernier::io
