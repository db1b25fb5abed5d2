// Folders among the files to load.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"

namespace vernier::cli {

// FILE..., with each folder replaced by its files of points, in the order that puts part2 before
// part10. They must be of one kind, so that a list of names beside the arrays is not loaded too.
absl::StatusOr<std::vector<std::string>> ExpandFolders(const Arguments& arguments);

}  // namespace vernier::cli
