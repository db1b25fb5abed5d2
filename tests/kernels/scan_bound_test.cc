// Inputs on which the scan's rounding error all but reaches its bound.
//
// Random rounding errors mostly cancel, so random data passes with a bound several times too small.
// Here every value sits on the edge between two codes, where it loses the most, and the losses all
// point along the other vector, where Cauchy-Schwarz is an equality. The points are nearly tied, so
// that the losses reorder them. Each set is its own mirror image, and the smaller is sampled whole,
// so centring it moves nothing.

#include <cmath>
#include <functional>
#include <vector>

#include "tests/kernels/ranking.h"

namespace vernier::kernels {
namespace {

constexpr int64_t kRanks = 32;

// The values that a code holds exactly, in a vector whose largest is `peak`.
struct Grid {
  // A hair from halfway between two of them. Rounding moves it towards `direction`.
  double Edge(int direction) const { return exact + step / 2 + direction * step / 2048; }

  Path path;
  double peak;
  double exact;
  double step;
};

constexpr Grid kBytes = {Path::kByteScan, 127, 126, 1};
constexpr Grid kHalves = {Path::kHalfScan, 2, 1, 0x1p-10};

int Alternating(int64_t index) { return index % 2 == 0 ? 1 : -1; }

class ScanBoundTest : public KernelTest {
 protected:
  using PointValue = std::function<double(int64_t row, int axis)>;
  using QueryValue = std::function<double(int axis)>;

  // `point` gives the first half of the rows. The last axis is not theirs to set: it holds a small
  // value that settles the true order, whichever way the rest rounds.
  void ExpectNothingLost(const Grid& grid, const PointValue& point, const QueryValue& query,
                         const std::vector<int>& dims = {17, 65, 201}) {
    for (const int dim : dims) {
      for (const int64_t half : {64, 1024}) {
        std::vector<double> tiebreak(half);
        for (double& value : tiebreak) value = grid.step * random().Below(512) / 1024;
        Problem problem = {
            .points = PointSet::Tabulate(kFloat32, 2 * half, dim,
                                         [&](int64_t row, int axis) {
                                           const double value = axis == dim - 1
                                                                    ? tiebreak[row % half]
                                                                    : point(row % half, axis);
                                           return row < half ? value : -value;
                                         }),
            .queries = PointSet::Tabulate(kFloat32, kRanks, dim, [&](int64_t, int axis) {
              return axis == dim - 1 ? grid.peak : query(axis);
            })};
        for (const MetricKind kind : {MetricKind::kEuclidean, MetricKind::kDot}) {
          problem.space = {{kind}};
          ExpectEveryRankFound(grid.path, problem);
        }
      }
    }
  }

 private:
  // Query r asks for its r + 1 nearest, once by limit and once by radius.
  static void ExpectEveryRankFound(Path path, const Problem& problem) {
    const Ranking ranking(engine(), problem);
    std::vector<Reach> limits;
    std::vector<Reach> radii;
    for (int64_t rank = 0; rank < kRanks; ++rank) {
      limits.push_back({.limit = rank + 1});
      radii.push_back({.max_distance = ranking.Of(rank)[rank].distance});
    }
    const QueryRows queries = problem.queries.view();
    for (const Route& route : ScanRoutes()) {
      if (route.path != path) continue;
      SCOPED_TRACE(route.name + ", " + Describe(problem));
      const LoadedSet set(route, problem.space, problem.points);
      EXPECT_TRUE(
          Same(set.Search({&queries, 1}, Goal::kList, limits), ranking.Expect(Goal::kList, limits)))
          << "by limit";
      EXPECT_TRUE(
          Same(set.Search({&queries, 1}, Goal::kCount, radii), ranking.Expect(Goal::kCount, radii)))
          << "by radius";
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(ScanBoundTest);

// Half the points round towards the query, and half away. Axis 0 sets the points' scale.
TEST_P(ScanBoundTest, CoversThePointsResiduals) {
  for (const Grid& grid : {kBytes, kHalves}) {
    ExpectNothingLost(
        grid,
        [&](int64_t row, int axis) { return axis == 0 ? grid.peak : grid.Edge(Alternating(row)); },
        [&](int) { return grid.peak; });
  }
}

// The query rounds towards half the points, and away from the rest.
TEST_P(ScanBoundTest, CoversTheQuerysResidual) {
  for (const Grid& grid : {kBytes, kHalves}) {
    ExpectNothingLost(
        grid, [&](int64_t row, int axis) { return grid.peak * Alternating(row + axis); },
        [&](int axis) { return grid.Edge(Alternating(axis)); });
  }
}

TEST_P(ScanBoundTest, CoversBothResidualsAtOnce) {
  for (const Grid& grid : {kBytes, kHalves}) {
    ExpectNothingLost(
        grid, [&](int64_t, int axis) { return axis == 0 ? grid.peak : grid.Edge(-1); },
        [&](int) { return grid.Edge(-1); });
  }
}

// The nearest point is the only one that rounds, so a typical residual will not do for it.
TEST_P(ScanBoundTest, CoversTheOneRowThatRounds) {
  for (const Grid& grid : {kBytes, kHalves}) {
    ExpectNothingLost(
        grid,
        [&](int64_t row, int axis) {
          return axis == 0 ? grid.peak : row == 47 ? grid.Edge(-1) : grid.exact;
        },
        [&](int) { return grid.peak; });
  }
}

// Nothing is lost to rounding. The first product is so large that each later one falls short of
// half a unit in the last place of a float32 sum, which drops it whether it rounds or truncates.
TEST_P(ScanBoundTest, CoversTheAccumulationError) {
  const auto value = [](int axis) { return axis == 0 ? 2 : 0x1.fcp-12; };
  ExpectNothingLost(kHalves, [&](int64_t, int axis) { return value(axis); }, value, {512});
}

}  // namespace
}  // namespace vernier::kernels
