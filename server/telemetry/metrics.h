// The metrics that docs/monitoring.md lists.
#pragma once

#include <string>

namespace vernier::server {

struct Runtime;

// Two pages in Prometheus' text format, which may be joined. Their size does not grow with the
// number of sets or of callers.
std::string ProcessMetrics(const std::string& version, bool ready);
std::string ServerMetrics(const Runtime& runtime);

}  // namespace vernier::server
