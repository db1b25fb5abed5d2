// Reading bytes as a file, for tests of the readers.
#pragma once

#include <string>

#include "client/io/read.h"
#include "gtest/gtest.h"
#include "tests/client/files.h"

namespace vernier::test {

inline absl::StatusOr<PointFile> ReadAs(const std::string& name, const std::string& bytes,
                                        const ReadOptions& options = {}) {
  return ReadPoints(Scratch().Write(name, bytes), options);
}

inline PointFile Accepted(const absl::StatusOr<PointFile>& file) {
  EXPECT_TRUE(file.ok()) << file.status();
  return file.value_or(PointFile());
}

inline Rows RowsOf(const absl::StatusOr<PointFile>& file) { return RowsOf(Accepted(file).points); }

template <typename T>
std::string Refusal(const absl::StatusOr<T>& result) {
  EXPECT_TRUE(absl::IsInvalidArgument(result.status())) << result.status();
  return std::string(result.status().message());
}

}  // namespace vernier::test
