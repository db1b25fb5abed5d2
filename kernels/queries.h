// A request's queries: choosing some of them, and bringing them to the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/points.h"
#include "kernels/requests.h"

namespace vernier::kernels {

PointsView ShapeOf(const QueryRows& part);  // Its values are not to be read.
QueryRows Slice(const QueryRows& part, int64_t first, int64_t count);
int64_t CountRows(std::span<const QueryRows> parts);

// The rows with these numbers, which ascend, in as few parts as can hold them.
std::vector<QueryRows> PickRows(std::span<const QueryRows> parts, std::span<const int64_t> numbers);

// Query rows on the device. Neighbouring host parts of one type travel as one copy, since a
// coalesced batch is hundreds of single rows.
class StagedQueries {
 public:
  StagedQueries(Device& device, std::span<const QueryRows> parts);

  std::span<const PointsView> views() const { return views_; }

 private:
  void Upload();

  Device& device_;
  std::vector<PointsView> waiting_;
  std::vector<Array<std::byte>> copies_;
  std::vector<PointsView> views_;
};

}  // namespace vernier::kernels
