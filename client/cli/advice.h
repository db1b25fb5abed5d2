// What to type after a failure.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "client/cli/arguments.h"

namespace vernier::cli {

// The server and the library say what is wrong, but know no flags. Empty if there is nothing to
// add.
std::string AdviceFor(const absl::Status& failure, const Arguments& arguments);

}  // namespace vernier::cli
