// Results as a picture.
#pragma once

#include <string>

#include "client/bench/report.pb.h"

namespace vernier::bench {

// An SVG of latency against throughput, with a panel for each result that has any.
std::string ToSvg(const Report& report);

}  // namespace vernier::bench
