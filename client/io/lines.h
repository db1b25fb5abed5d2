// Reads text of any length as stretches of whole lines.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "client/io/layout.h"
#include "client/io/records.h"
#include "client/io/source.h"

namespace vernier::io {

absl::Status SkipLines(Source& source, int64_t count);

// Moves past any byte-order mark and `skip` lines, and peeks at enough to find a layout by.
absl::StatusOr<Head> PeekHead(Source& source, int64_t skip);

// The records from the source's position on, which is the start of `line`.
class RecordStream {
 public:
  RecordStream(Source& source, char separator, int64_t line)
      : source_(source), reader_({}, separator, line) {}

  // Moves on to the next stretch, which ends the life of the cells so far. False if there is none.
  absl::StatusOr<bool> Advance();

  // False at the end of the stretch.
  bool Next(Record& record) { return reader_.Next(record); }

  int64_t first_empty_row() const { return reader_.first_empty_row(); }

 private:
  Source& source_;
  RecordReader reader_;
  int64_t peeked_ = 0;  // The bytes that the stretch was cut from.
  int64_t length_ = 0;  // Its own.
};

}  // namespace vernier::io
