// The far field's error bound, on the cells that come nearest to it.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/reduce/far_field.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace vernier::kernels {
namespace {

using Vector = std::array<double, 3>;

Vector Polar(double length, double angle) {
  // In a plane that holds no axis.
  const double along = length * std::cos(angle);
  const double across = length * std::sin(angle);
  return {0.48 * along + 0.8 * across, 0.6 * along, 0.64 * along - 0.6 * across};
}

// One cell, with its moments by their definition.
class Cell {
 public:
  Cell(const Vector& centroid, std::vector<Vector> offsets) : offsets_(std::move(offsets)) {
    const auto count = static_cast<double>(offsets_.size());
    firsts_[1] = std::ssize(offsets_);
    for (int axis = 0; axis < 3; ++axis) {
      double sum = 0;
      for (const Vector& offset : offsets_) sum += offset[axis];
      for (Vector& offset : offsets_) offset[axis] -= sum / count;
      ball_.centroid[axis] = centroid[axis];
    }
    for (const auto& [x, y, z] : offsets_) {
      ball_.radius = std::max(ball_.radius, std::hypot(x, y, z));
      for (int term = 0; term < kTerms; ++term) {
        const Powers powers = Powers::Of(term);
        moments_[term] += std::pow(x, powers.x) * std::pow(y, powers.y) * std::pow(z, powers.z) /
                          (powers.factorial() * count);
      }
    }
  }

  CellsView view() const {
    return {.count = 1, .firsts = firsts_.data(), .balls = &ball_, .moments = moments_.data()};
  }

  Estimate ExpandTo(const Cell& other) const {
    const Vector apart = From(other);
    return Expand(apart.data(), std::hypot(apart[0], apart[1], apart[2]),
                  ball_.radius + other.ball_.radius, view().MomentsOf(0),
                  other.view().MomentsOf(0));
  }

  double MeanDistanceTo(const Cell& other) const {
    const Vector apart = From(other);
    long double sum = 0;
    for (const Vector& a : offsets_) {
      for (const Vector& b : other.offsets_) {
        sum += std::hypot(apart[0] + a[0] - b[0], apart[1] + a[1] - b[1], apart[2] + a[2] - b[2]);
      }
    }
    return static_cast<double>(sum / (offsets_.size() * other.offsets_.size()));
  }

 private:
  Vector From(const Cell& other) const {
    Vector apart;
    for (int i = 0; i < 3; ++i) apart[i] = ball_.centroid[i] - other.ball_.centroid[i];
    return apart;
  }

  Ball ball_{};
  std::vector<Vector> offsets_;
  std::array<int64_t, 2> firsts_{};
  std::array<double, kTerms> moments_{};
};

// Calls body(cell, point) for a heap with one stray point, at each angle and at each ratio of the
// stray's offset to the distance, which is 1. Nothing in such a cell cancels the seventh order.
template <typename Body>
void ForEachLopsidedCell(const Body& body) {
  const Cell point({}, {{}});
  for (int percent = 5; percent <= 75; ++percent) {
    for (int degrees = 0; degrees <= 180; degrees += 3) {
      std::vector<Vector> offsets(8);
      offsets[0] = Polar(percent / 100.0, degrees * std::numbers::pi / 180);
      body(Cell(Polar(1, 0), offsets), point);
    }
  }
}

TEST(ExpansionTest, TheBoundHoldsAndIsNearlyReached) {
  double closest = 0;
  ForEachLopsidedCell([&](const Cell& a, const Cell& b) {
    const Estimate estimate = a.ExpandTo(b);
    closest = std::max(closest, std::abs(estimate.value - a.MeanDistanceTo(b)) / estimate.error);
  });
  EXPECT_LE(closest, 1);
  EXPECT_GT(closest, 0.6);
}

TEST(ExpansionTest, AFarPairKeepsTheContract) {
  double worst = 0;
  ForEachLopsidedCell([&](const Cell& a, const Cell& b) {
    const double mean = FarMean(a.view(), 0, b.view(), 0, 1);
    if (mean >= 0) worst = std::max(worst, std::abs(mean / a.MeanDistanceTo(b) - 1));
  });
  EXPECT_LE(worst, test::kFloat32MatrixTolerance);
  EXPECT_GT(worst, test::kFloat32MatrixTolerance / 3);
}

TEST(ExpansionTest, TheBoundHoldsWhenBothCellsHaveExtent) {
  test::Random random(1);
  const auto draw = [&](double size) {
    std::vector<Vector> offsets(2 + random.Below(4));
    for (Vector& offset : offsets) {
      for (double& value : offset) value = size * random.Uniform();
    }
    return offsets;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const double size = random.Uniform(0.02, 0.25);
    const Cell a(Polar(1, random.Uniform(0, 7)), draw(size));
    const Cell b({}, draw(size));
    const Estimate estimate = a.ExpandTo(b);
    ASSERT_NEAR(estimate.value, a.MeanDistanceTo(b), estimate.error + 1e-15) << trial;
  }
}

}  // namespace
}  // namespace vernier::kernels
