#include "server/telemetry/meters.h"

#include <algorithm>

#include "absl/status/status.h"

namespace vernier::server {
namespace {

using Seconds = std::chrono::duration<double>;

}  // namespace

void Histogram::Add(double value, int64_t times) {
  counts_[std::ranges::lower_bound(bounds_, value) - bounds_.begin()] += times;
  sum_ += value * static_cast<double>(times);
}

void Outcomes::Add(int code, std::chrono::nanoseconds took, int64_t times) {
  by_code[code] += times;
  seconds.Add(Seconds(took).count(), times);
}

std::string CodeName(int code) {
  return absl::StatusCodeToString(static_cast<absl::StatusCode>(code));
}

void Meters::Waited(std::chrono::nanoseconds wait, int64_t requests) {
  queue_seconds.Add(Seconds(wait).count(), requests);
}

void Meters::Searched(int64_t queries) { batch_queries.Add(static_cast<double>(queries)); }

}  // namespace vernier::server
