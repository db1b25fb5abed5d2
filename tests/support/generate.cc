#include "tests/support/generate.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "oneapi/tbb/blocked_range.h"
#include "oneapi/tbb/parallel_for.h"

namespace vernier::test {
namespace {

// The sequence that describes one of `count` fixed places, chosen at random.
Random PickPlace(Random& random, int count) { return Random(0, ~random.Below(count)); }

}  // namespace

PointSet Generate(const Distribution& distribution, kernels::DataType type, int64_t rows, int dim,
                  uint64_t seed) {
  PointSet points(type, rows, dim);
  const tbb::blocked_range<int64_t> all(0, rows, kernels::CeilDiv(1 << 16, dim));
  tbb::parallel_for(all, [&](const tbb::blocked_range<int64_t>& range) {
    std::vector<double> row(dim);
    for (int64_t index = range.begin(); index < range.end(); ++index) {
      Random random(seed, index);
      distribution(random, index, row);
      for (int axis = 0; axis < dim; ++axis) points.Set(index, axis, row[axis]);
    }
  });
  return points;
}

void Gaussian(Random& random, int64_t /*index*/, std::span<double> row) {
  for (double& value : row) value = random.Normal();
}

void Uniform(Random& random, int64_t /*index*/, std::span<double> row) {
  for (double& value : row) value = random.Uniform();
}

void Clustered(Random& random, int64_t /*index*/, std::span<double> row) {
  Random blob = PickPlace(random, 1000);
  const double deviation = 0.001 * std::exp2(blob.Uniform(0, 5));
  for (double& value : row) value = blob.Uniform() + deviation * random.Normal();
}

void Globe(Random& random, int64_t /*index*/, std::span<double> row) {
  row[0] = std::asin(random.Uniform(-1, 1)) / std::numbers::pi * 180;
  row[1] = random.Uniform(-180, 180);
}

void Duplicates(Random& random, int64_t index, std::span<double> row) {
  Random original = PickPlace(random, 7);
  Gaussian(original, index, row);
}

void Lattice(Random& random, int64_t /*index*/, std::span<double> row) {
  const int64_t side = row.size() <= 3 ? 12 : 3;
  for (double& value : row) value = static_cast<double>(random.Below(side));
}

void Offset(Random& random, int64_t /*index*/, std::span<double> row) {
  for (double& value : row) value = 1e6 + random.Normal();
}

void Outlier(Random& random, int64_t index, std::span<double> row) {
  for (double& value : row) value = random.Uniform() + (index == 3 ? 1e12 : 0);
}

void FarClusters(Random& random, int64_t /*index*/, std::span<double> row) {
  Random cluster = PickPlace(random, 10);
  for (double& value : row) value = 1000 * cluster.Normal() + 0.001 * random.Normal();
}

void FarToNear(Random& random, int64_t index, std::span<double> row) {
  const double distance = 1e5 / (1000 + static_cast<double>(index));
  for (double& value : row) value = distance + 0.001 * random.Normal();
}

void HeavyTails(Random& random, int64_t /*index*/, std::span<double> row) {
  for (double& value : row) value = std::tan(std::numbers::pi * random.Uniform(-0.5, 0.5));
}

void LoudAxis(Random& random, int64_t index, std::span<double> row) {
  Gaussian(random, index, row);
  row[0] *= 1e4;
}

Distribution Affine(Distribution distribution, double scale, double shift) {
  return [=, draw = std::move(distribution)](Random& random, int64_t index, std::span<double> row) {
    draw(random, index, row);
    for (double& value : row) value = value * scale + shift;
  };
}

}  // namespace vernier::test
