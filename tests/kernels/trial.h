// The property that the search tests share: every route answers as the brute force does.
#pragma once

#include <span>
#include <vector>

#include "tests/kernels/ranking.h"

namespace vernier::kernels {

class TrialTest : public KernelTest {
 protected:
  // On each route, lays the points out at random and asks random questions of every goal: segments,
  // ids with gaps, dead rows, resident queries, limits, radii on and beside a point, excluded and
  // denied ids, filters and pages.
  void ExpectExactOnAnyRequest(const Problem& problem, const std::vector<Route>& routes = Routes());

  // On each route, with one segment, asks each of `reaches` of all the queries.
  static void ExpectExact(const Problem& problem, Goal goal, std::span<const Reach> reaches);
};

}  // namespace vernier::kernels
