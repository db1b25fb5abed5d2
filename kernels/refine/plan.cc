#include "kernels/refine/plan.h"

#include <algorithm>
#include <cmath>

namespace vernier::kernels {
namespace {

constexpr double kMaxStride = 32;
// A query whose hits are bounded by a radius alone may have any number. Most have fewer than this.
constexpr int64_t kRadiusCapacity = 8192;
constexpr int64_t kMinCapacity = 1024;

}  // namespace

FilterPlan PlanFilter(int64_t rows, const Batch& batch, double pair_cost) {
  if (batch.goal != Goal::kList) return {.capacity = std::min(rows, kRadiusCapacity)};

  const int64_t tiles = CeilDiv(rows, kTileRows);
  const auto groups = static_cast<double>(tiles * kGroupsPerTile);
  const auto usual = static_cast<double>(batch.reaches.mean_limit + 1);
  if (usual > groups) return {.capacity = rows};

  // The sample costs 1 / stride of a pass, and leaves about limit * stride candidates. It should
  // have several groups for each neighbour, or the neighbours crowd into the same groups.
  const double cheapest = std::sqrt(static_cast<double>(rows) * batch.width * pair_cost / usual);
  const double sparsest = groups / (4 * (static_cast<double>(batch.reaches.max_limit) + 1));
  const int stride = static_cast<int>(std::clamp(std::min(cheapest, sparsest), 1.0, kMaxStride));
  return {.stride = stride,
          .groups = static_cast<int>(CeilDiv(tiles, stride) * kGroupsPerTile),
          .capacity = std::min(rows, kMinCapacity + static_cast<int64_t>(2 * usual * stride))};
}

}  // namespace vernier::kernels
