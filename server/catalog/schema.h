// What is fixed when a set is created.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/metric/metric.h"
#include "kernels/points.h"

namespace vernier::server {

// Whether `metric` stands for parameters that the first rows of its set will give.
inline bool AwaitsEstimate(const kernels::Metric& metric) {
  return IsWhitened(metric.kind) && metric.whitening == nullptr;
}

// Its address tells a set from a later one of the same name.
struct Schema {
  int64_t row_bytes() const { return dim * kernels::SizeOf(type); }

  std::string name;
  int dim = 0;
  kernels::DataType type = kernels::DataType::kFloat64;
  std::vector<kernels::Metric> metrics;  // To index.
  std::vector<double> box;
  // Each string id stands for an int64 id, which the set gives out in order.
  bool string_ids = false;
  bool ephemeral = false;
  uint64_t uid = 0;  // From the catalog. To callers, it is what that address is to the server.
};

}  // namespace vernier::server
