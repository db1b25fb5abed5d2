// What a reduction keeps of some rows' distances from one query.
#pragma once

#include <cstdint>

#include "kernels/portable.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/split_sum.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Their sum and the greatest. Beside the measuring, keeping both costs little.
struct Tally {
  static constexpr uint32_t kNone = UINT32_MAX;

  VERNIER_INLINE static Tally Of(double distance, int32_t row) {
    return {SplitSum::Of(distance), distance, static_cast<uint32_t>(row)};
  }

  VERNIER_INLINE friend Tally operator+(const Tally& a, const Tally& b) {
    const bool second = b.most > a.most || (b.most == a.most && b.row < a.row);
    return {a.sum + b.sum, second ? b.most : a.most, second ? b.row : a.row};
  }

  SplitSum sum;
  double most = -kInfinity;
  uint32_t row = kNone;  // The least that is at `most`.
};

template <typename Team, typename Values>
VERNIER_INLINE Tally JoinLanes(Team team, const Values& tallies, Tally /*overload*/) {
  const double most = team.Reduce([&](int lane) { return tallies[lane].most; }, Greater{});
  return {JoinSplitSums(team, [&](int lane) { return tallies[lane].sum; }), most,
          team.Least([&](int lane) {
            return tallies[lane].most == most ? tallies[lane].row : Tally::kNone;
          })};
}

// Transformed queries, to be tallied against the rows of one target.
struct TallyJob {
  Formula formula;
  ReduceQueries queries;
  Target target;
  bool single;  // Whether every value of the queries is a float32.
  bool exact;   // Whether `most` must be a score. A sum need only keep the tolerance.
};

}  // namespace vernier::kernels
