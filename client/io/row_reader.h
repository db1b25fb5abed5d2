// What every format gives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/read.h"

namespace vernier::io {

// About this much is read at a time: little enough to stay in cache.
inline constexpr int64_t kBatchBytes = 1 << 20;

class RowReader {
 public:
  virtual ~RowReader() = default;

  // The next rows. None means the end, after which, as after an error, it is not called again.
  virtual absl::StatusOr<PointBatch> Next() = 0;

  virtual std::optional<double> progress() const = 0;

  PointFormat format;
  std::vector<std::string> notes;
};

using RowReaderOr = absl::StatusOr<std::unique_ptr<RowReader>>;

}  // namespace vernier::io
