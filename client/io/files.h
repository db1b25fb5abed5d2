// Reads several files as one.
#pragma once

#include <string>
#include <vector>

#include "client/io/row_reader.h"

namespace vernier::io {

// Errors start with the file's name, and notes go to `notes`, which must outlive the result. Each
// file is checked here, but few are open at a time, so there may be any number.
RowReaderOr OpenFiles(const std::vector<std::string>& paths, const ReadOptions& options,
                      std::vector<ReadNote>& notes);

// What messages call the file at `path`.
std::string NameOfFile(const std::string& path);

}  // namespace vernier::io
