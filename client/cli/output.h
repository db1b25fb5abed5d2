// Where results go.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "client/cli/undo.h"
#include "client/ids.h"

namespace vernier::cli {

// The failure of a write to a pipe that nothing reads any more.
absl::Status ReaderHasLeft();

// Writes to standard output.
absl::Status Print(const std::string& text);

// Writes a table as CSV, with the fewest digits that read back exactly, or as a .npy
// array. A file appears under its name only once it is complete.
class Output {
 public:
  struct Field {
    std::string_view name;
    std::string_view type;  // NumPy's: "<i8", "<f8".
  };

  // A string id takes as many bytes of an array as the longest could.
  static constexpr std::string_view kTextType = "|S256";

  explicit Output(const Arguments& arguments) : arguments_(arguments) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // An empty `path` is standard output. One that ends in .npy gets an array, and any other CSV.
  absl::Status Open(const std::string& path);

  bool is_npy() const { return is_npy_; }

  // Call one of these before any value. Records have a CSV header, or make a structured array.
  void StartRecords(std::span<const Field> fields);
  void StartMatrix(std::string_view type, int64_t columns);

  // Writes the next value, of the type that was declared for it, and then `separator` in CSV: a
  // comma, or a line feed to end the row.
  template <typename T>
  void Put(T value, char separator) {
    if (used_ + kMaxValueBytes > buffer_.size()) Flush();
    char* next = buffer_.data() + used_;
    if (is_npy_) {
      std::memcpy(next, &value, sizeof(value));
      used_ += sizeof(value);
    } else {
      next = std::to_chars(next, next + kMaxValueBytes, value).ptr;
      *next++ = separator;
      used_ = next - buffer_.data();
    }
  }

  void PutText(std::string_view text, char separator);

  // Writes an id of either kind: `text`, unless that is empty.
  void PutId(int64_t number, std::string_view text, char separator) {
    if (text.empty()) {
      Put(number, separator);
    } else {
      PutText(text, separator);
    }
  }
  void PutId(IdsView ids, size_t index, char separator) {
    if (ids.string_ids.empty()) {
      Put(ids.ids[index], separator);
    } else {
      PutText(ids.string_ids[index], separator);
    }
  }

  // Counts rows that have been written.
  void AddRows(int64_t count) { shape_.front() += count; }

  // The first failure to write, after which values are dropped.
  const absl::Status& status() const { return status_; }

  absl::Status Finish();

  // Instead of a table, writes this text and nothing else.
  absl::Status FinishWith(std::string_view text);

 private:
  static constexpr size_t kMaxValueBytes = 32;
  static constexpr size_t kTextBytes = 256;  // Of kTextType.

  void Start(std::string descr, std::vector<int64_t> shape, std::string_view csv_header);
  void PutBytes(std::string_view bytes);
  void Flush();
  void Fail();

  const Arguments& arguments_;
  bool has_marked_formula_ = false;
  std::string path_;
  std::string partial_path_;  // Empty unless the file is written under another name.
  Undo partial_file_;
  int file_ = -1;
  bool is_npy_ = false;
  std::string descr_;
  std::vector<int64_t> shape_;
  std::vector<char> buffer_ = std::vector<char>(size_t{1} << 18);
  size_t used_ = 0;
  absl::Status status_;
};

}  // namespace vernier::cli
