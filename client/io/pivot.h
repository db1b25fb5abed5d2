// Turns a list of ratings into a row for each user.
#pragma once

#include <string>
#include <vector>

#include "client/io/row_reader.h"

namespace vernier::io {

// As OpenFiles, for the three columns of `options.pivot`. It reads all the ratings here. Users and
// items are each in ascending order: by value if all are integers, and otherwise by bytes.
RowReaderOr OpenPivot(const std::vector<std::string>& paths, const ReadOptions& options,
                      std::vector<ReadNote>& notes);

}  // namespace vernier::io
