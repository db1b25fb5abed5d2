// A file or a pipe, read through a buffer that is no larger than the reader asks for.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace vernier::io {

class Source {
 public:
  // "-" is standard input.
  static absl::StatusOr<std::unique_ptr<Source>> Open(const std::string& path);

  // An empty file with no name, in $TMPDIR, to Append to and then read.
  static absl::StatusOr<std::unique_ptr<Source>> Temporary();

  explicit Source(int descriptor);  // Takes it over.
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  // The next `count` bytes, or fewer at the end, valid until the next Peek or Take. Memory follows
  // the bytes that are there, so `count` may come from a header that lies.
  absl::StatusOr<std::string_view> Peek(int64_t count);

  // The same, and moves past them.
  absl::StatusOr<std::string_view> Take(int64_t count);

  // Moves past `count` bytes. False if there are fewer.
  absl::StatusOr<bool> Skip(int64_t count);

  // Lets Seek return to here, by copying the rest of a pipe to a temporary file.
  absl::Status AllowSeeking();

  // Without AllowSeeking, `position` must lie within what was last peeked.
  void Seek(int64_t position);

  absl::Status Append(std::string_view bytes);

  int64_t position() const { return position_; }
  std::optional<int64_t> size() const { return size_; }  // Unknown for a pipe.
  std::optional<double> progress() const;
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::optional<int64_t> size_;
  int64_t origin_ = 0;  // The offset in the file of position 0.
  int64_t position_ = 0;
  bool drained_ = false;  // The pipe has ended. A terminal would not say so twice.
  std::string buffer_;
  std::string_view ahead_;  // The part of the buffer from `position_` on.
};

}  // namespace vernier::io
