// Reads points from the files that people have: .npy, .fvecs, .bvecs, .ivecs and text tables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/points.h"

namespace vernier {

// Messages name these as the `vernier` command's flags.
struct ReadOptions {
  // The coordinates, in order: names in any letter case, positions from 1, ranges such as "2-4", or
  // "all". Without them an array gives all its columns, and a table those that its header implies.
  std::vector<std::string> columns;
  bool transpose = false;  // Each of those columns is a point.

  // What the caller knows of the points, which settles some doubts about a table and raises others.
  bool geographic = false;  // They are (latitude, longitude).
  int64_t dimension = 0;    // They have this many values, if it is not 0.

  // For tables. What is not given is found out.
  int64_t skip = 0;               // Lines to ignore at the top.
  std::optional<bool> header;     // Whether the first line after those names the columns.
  std::optional<char> separator;  // A space stands for any run of spaces and tabs.
  std::optional<char> decimal;    // '.' or ','.
};

struct PointFile {
  Points points;  // Exactly the file's values. Text gives float64.
  // The choices that the reader made, as phrases to show whoever named the file.
  std::vector<std::string> notes;
};

// Reads the file at `path`, or standard input if that is "-". A 1-D array is one point. The points
// may map the file, which must not be rewritten while they live.
//
// What cannot be read for certain is INVALID_ARGUMENT, with the path, the line and the cause.
absl::StatusOr<PointFile> ReadPoints(const std::string& path, const ReadOptions& options = {});

}  // namespace vernier
