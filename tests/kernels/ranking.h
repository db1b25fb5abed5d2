// The contract's brute force: every point scored and ordered for every query.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "tests/kernels/harness.h"

namespace vernier::kernels {

struct Problem {
  Space space;
  PointSet points;
  PointSet queries;
};

std::string Describe(const Problem& problem);

// The oracle can vouch for a score but not for its last bits, which settle near-ties. So the
// engine's simplest route scores every pair, the oracle checks that, and the exact answer to any
// request then follows with no arithmetic and no tolerance.
class Ranking {
 public:
  // Throws unless each query gets each point once, in order, at distances that the oracle allows.
  Ranking(Engine& engine, const Problem& problem);

  // With row numbers for ids.
  const List& Of(int64_t query) const { return lists_[query]; }
  int64_t queries() const { return std::ssize(lists_); }

  // allows(query, id) says whether a query may return a live point. If it is null, all may.
  using Allows = std::function<bool(int64_t, int64_t)>;
  Answer Expect(Goal goal, std::span<const Reach> reaches, const Layout& layout = {},
                const Allows& allows = nullptr) const;
  Answer Expect(Goal goal, const Reach& reach) const { return Expect(goal, {&reach, 1}); }

 private:
  std::vector<List> lists_;
};

}  // namespace vernier::kernels
