// Where results go.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/undo.h"

namespace vernier::cli {

// The failure of a write to a pipe that nothing reads any more.
absl::Status ReaderHasLeft();

// Writes to standard output.
absl::Status Print(std::string_view text);

// Standard output, or a file that appears under its name only once it is complete.
class OutputFile {
 public:
  OutputFile() = default;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // An empty `path`, or "-", is standard output.
  absl::Status Open(const std::string& path);

  // Whether it is a file on a disk, rather than a terminal or a pipe that may lead to one.
  bool is_regular() const { return is_regular_; }

  void Write(std::string_view bytes);

  // Lets `fill` write up to `most` bytes, which are few, from the place that it is given. It
  // returns their end.
  template <typename Fill>
  void WriteInPlace(size_t most, const Fill& fill) {
    if (used_ + most > buffer_.size()) Flush();
    used_ = fill(buffer_.data() + used_) - buffer_.data();
  }

  // Writes over the first bytes.
  void RewriteStart(std::string_view bytes);

  // The first failure to write, after which bytes are dropped.
  const absl::Status& status() const { return status_; }

  absl::Status Finish();

 private:
  void Flush();
  void Fail();

  std::string path_;
  std::string partial_path_;  // Empty unless the file is written under another name.
  Undo partial_file_;
  int file_ = -1;
  bool is_regular_ = false;
  std::vector<char> buffer_ = std::vector<char>(size_t{1} << 18);
  size_t used_ = 0;
  absl::Status status_;
};

}  // namespace vernier::cli
