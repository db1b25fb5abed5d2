// Reductions on the CPU.
#include "kernels/reduce/reduce.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/cpu/lines.h"

namespace vernier::kernels {
namespace {

// Tallies one line, in vectors where it can.
class LineTally {
 public:
  LineTally(const TallyJob& job, const Line& line)
      : target_(job.target),
        line_(line),
        count_(static_cast<int>(line.distances.size())),
        excluded_(job.queries.ExcludedRow(line.member, job.target)) {
    const bool excludes = excluded_ >= line.first_column && excluded_ < line.first_column + count_;
    if (target_.live == nullptr && !excludes) return;
    for (int i = 0; i < count_; ++i) line.distances[i] = Counts(i) ? line.distances[i] : 0;
  }

  SplitSum Total() const {
    const double plain = Sum(LaneLoop{}, count_, [&](int i) { return line_.distances[i]; });
    if (std::fabs(plain) < SplitSum::kHuge) return {.plain = plain};
    SplitSum sum;
    for (const double distance : line_.distances) sum = sum + SplitSum::Of(distance);
    return sum;
  }

  // Of a rough block, scores the distances that may be the greatest.
  Tally WithFarthest(const PairBlock& block) const {
    double least = -kInfinity;
    if (block.rough) {
      const double most =
          MaxMagnitude(LaneLoop{}, count_, [&](int i) { return line_.distances[i]; });
      least = std::min(most, 0x1p1023) * (1 - 4.0 * kRoughError) - 0x1p-1060;
    }
    Tally farthest;
    for (int i = 0; i < count_; ++i) {
      if (line_.distances[i] < least || !Counts(i)) continue;
      const int32_t row = line_.first_column + i;
      if (block.rough) ScoreLine(block, {line_.member, row, line_.distances.subspan(i, 1)});
      farthest = farthest + Tally::Of(line_.distances[i], row);
    }
    return {Total(), farthest.most, farthest.row};
  }

 private:
  bool Counts(int i) const {
    return line_.first_column + i != excluded_ && target_.IsLive(line_.first_column + i);
  }

  const Target& target_;
  const Line& line_;  // With zeros for the rows that do not count.
  int count_;
  int32_t excluded_;
};

}  // namespace

// The templates in reduce/ find these by their arguments, which an unnamed namespace would prevent.
// NOLINTBEGIN(misc-use-internal-linkage)
Array<double> SumRoots(CpuDevice& device, const ReduceQueries& queries, const Target& target) {
  return SumRootsDirectly(device, queries, target);
}

Array<Tally> TallyQueries(CpuDevice& device, const TallyJob& job) {
  const PointsView queries = job.queries.points;
  const auto count = static_cast<int32_t>(queries.rows);
  const PairBlock block{.batch = {.queries = queries.Row<double>(0),
                                  .size = count,
                                  .width = queries.dim,
                                  .formula = job.formula},
                        .members = {.size = count},
                        .points = job.target.points,
                        // The error of a rough dot product is no share of it.
                        .rough = !job.exact || job.formula.fold != Fold::kProducts};
  const int columns = PanelColumns(queries.dim);
  const int64_t panels = CeilDiv(block.columns(), columns);
  Array<Tally> tallies(device, count * panels);
  ForEachLine(device, block, [&](const Line& line) {
    Vectorized([&] {
      const LineTally tally(job, line);
      tallies.data()[line.member * panels + line.first_column / columns] =
          job.exact ? tally.WithFarthest(block) : Tally{.sum = tally.Total()};
    });
  });
  return JoinRows(device, std::move(tallies), count);
}
// NOLINTEND(misc-use-internal-linkage)

ReduceResult CpuDevice::Reduce(const ReduceJob& job) { return RunReduction(*this, job); }

}  // namespace vernier::kernels
