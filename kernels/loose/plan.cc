#include "kernels/loose/plan.h"

#include <algorithm>
#include <numeric>

#include "kernels/loose/job.h"
#include "kernels/team.h"

namespace vernier::kernels {
namespace {

// Ranking costs more the longer the list, and one team may have to look at every row.
constexpr int64_t kMaxList = 256;
constexpr int64_t kMaxRows = 1 << 16;
constexpr int64_t kMaxListedPairs = 1 << 22;  // Each has room for a Neighbor.

// A scan filters about this many rows in the time that it takes to score one.
constexpr int64_t kScanGain = 1024;

}  // namespace

int64_t LooseSize(const LiveSegment& part) {
  return part.live && part.live->rows() != nullptr ? part.count() : part.segment->rows();
}

std::vector<bool> ChooseLoose(std::span<const LiveSegment> set, const Batch& batch,
                              int64_t values) {
  std::vector<bool> loose(set.size());
  if (Lists(batch.goal) && batch.reaches.max_limit > kMaxList) return loose;
  const int64_t most_rows =
      Lists(batch.goal) ? std::min(kMaxRows, kMaxListedPairs / batch.size) : kMaxRows;
  const int64_t cheap_rows = values / batch.size / std::max(batch.width, kLanes);

  std::vector<size_t> by_size(set.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::sort(by_size, {}, [&](size_t i) { return LooseSize(set[i]); });

  int64_t rows = 0;
  int parts = 0;
  DataType type{};
  for (const size_t i : by_size) {
    const Segment& segment = *set[i].segment;
    const int64_t size = LooseSize(set[i]);
    if (rows + size > most_rows || parts == LooseJob::kMaxParts) break;
    if (set[i].count() == 0 || segment.path() != Path::kAuto) continue;
    if (parts > 0 && segment.type() != type) continue;
    // The largest segment's own index gives the bound that makes the others cheap.
    const bool minor = i != by_size.back() || size < segment.rows();
    const bool cheaper = size * kScanGain <= segment.rows() || (minor && size <= cheap_rows);
    if (!cheaper) continue;
    loose[i] = true;
    type = segment.type();
    rows += size;
    ++parts;
  }
  return loose;
}

}  // namespace vernier::kernels
