// Results as text.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "client/bench/report.pb.h"

namespace vernier::bench {

// One line, with no line feed.
std::string ProgressLine(const Step& step);

// A headline, and a table of the steps.
std::string ToText(const Result& result);

absl::StatusOr<std::string> ToJson(const Report& report);

}  // namespace vernier::bench
