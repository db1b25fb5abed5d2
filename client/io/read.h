// Reads points from the files that people have: .npy, .fvecs, .bvecs, .ivecs, PLY, LAS, LAZ and
// text tables. What cannot be read for certain is INVALID_ARGUMENT, with the path, the place and
// the cause.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/points.h"

namespace vernier {

// Messages name these as the `vernier` command's flags.
struct ReadOptions {
  // The coordinates, in order: names in any letter case, positions from 1, ranges such as "2-4", or
  // "all". Without them an array gives all its columns, and other files those that their header
  // implies. Neither that nor "all" takes the next two.
  std::vector<std::string> columns;
  std::string id_column;     // A name or a position, or empty for no ids.
  std::string label_column;  // The same.
  bool transpose = false;    // Each of `columns` is a point.
  // Instead of `id_column`: each file has one point, whose id is its name without the extension.
  bool id_from_name = false;

  // Instead of those four: the columns of user, item and rating in a list of ratings. Each user
  // becomes a point with that id, and each item a coordinate, which is 0 where unrated.
  std::vector<std::string> pivot;

  // What the caller knows of the points, which settles some doubts about a table and raises others.
  bool geographic = false;  // They are (latitude, longitude).
  int64_t dimension = 0;    // They have this many values, if it is not 0.
  // Whether their ids are text. If not given, they are unless each is an integer in its plainest
  // form, as "501" is and "00501" is not; finding that out takes a pass over a table.
  std::optional<bool> text_ids;

  // For tables. What is not given is found out.
  int64_t skip = 0;               // Lines to ignore at the top.
  std::optional<bool> header;     // Whether the first line after those names the columns.
  std::optional<char> separator;  // ' ' stands for any run of spaces and tabs, and ':' for "::".
  std::optional<char> decimal;    // '.' or ','.
};

// Each list has an entry for each point, or is empty.
struct PointBatch {
  Points points;  // Exactly the file's values. Text gives float64.
  std::vector<int64_t> ids;
  std::vector<std::string> string_ids;  // Instead of `ids`, where they are text.
  std::vector<std::string> labels;      // "" for a point that has none.
};

// What is known of the points before the first is read.
struct PointFormat {
  int64_t dimension = 0;
  DataType type = DataType::kFloat64;  // Holds every value. Files may differ in their own types.
  bool text_ids = false;
  std::vector<std::string> names;  // Of the coordinates, if they have any. A pivot's are its items.
};

// A choice that the reader made, to show whoever named the file.
struct ReadNote {
  std::string file;
  std::string text;
};

// Reads files one after another, a few megabytes at a time. Only a pivot needs memory that grows
// with them: 16 bytes a rating. Not thread-safe.
class PointReader {
 public:
  // Checks that each file starts well and that they agree. The path "-" is standard input.
  static absl::StatusOr<PointReader> Open(const std::vector<std::string>& paths,
                                          const ReadOptions& options = {});

  PointReader(PointReader&&) noexcept;
  PointReader& operator=(PointReader&&) noexcept;
  ~PointReader();

  const PointFormat& format() const;

  // The next points, at least one, or nullopt after the last. An error is final, and may cast doubt
  // on earlier batches, so commit none before the end.
  absl::StatusOr<std::optional<PointBatch>> Next();

  // The notes since the last call. Open and Next both add to them.
  std::vector<ReadNote> TakeNotes();

  // The share of the input that has been read, from 0 to 1, unless a pipe hides it.
  std::optional<double> progress() const;

 private:
  struct State;
  explicit PointReader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

struct PointFile : PointBatch {
  std::vector<std::string> names;  // As in PointFormat.
  std::vector<std::string> notes;
};

// Reads all of one file into memory. A 1-D array is one point.
absl::StatusOr<PointFile> ReadPoints(const std::string& path, const ReadOptions& options = {});

}  // namespace vernier
