#include "tests/benchmarks/survey/inputs.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/metric/whitening.h"

namespace vernier::benchmarks {
namespace {

using kernels::MetricKind;
using kernels::Whitening;
using test::Random;

// The random numbers of one of 2,000 groups, whose sizes follow Zipf's law.
Random DrawGroup(Random& random) {
  return Random(0, static_cast<uint64_t>(std::pow(2000, random.Uniform())));
}

}  // namespace

void Embeddings(Random& random, int64_t /*index*/, std::span<double> row) {
  Random topic = DrawGroup(random);
  for (int axis = 0; axis < std::ssize(row); ++axis) {
    const double noise = random.Uniform(-1, 1) + random.Uniform(-1, 1);
    row[axis] = 0.1 + (topic.Uniform(-1, 1) + noise) / std::sqrt(4 + axis);
  }
}

void Terrain(Random& random, int64_t /*index*/, std::span<double> row) {
  const double range = std::pow(300, random.Uniform());
  const double bearing = random.Uniform(0, 2 * std::numbers::pi);
  row[0] = 400 + range * std::cos(bearing);
  row[1] = 700 + range * std::sin(bearing);
  const double growth = random.OneIn(5) ? random.Uniform(0, 3) : random.Uniform(0, 0.02);
  row[2] = 90 + 8 * std::sin(row[0] / 37) * std::cos(row[1] / 23) + growth;
}

void Abundances(Random& random, int64_t /*index*/, std::span<double> row) {
  for (double& value : row) value = random.OneIn(2) ? 0 : std::exp(random.Uniform(-2, 2));
  // No row is then constant, or a multiple of another.
  row[0] = random.Uniform(8, 16);
  row[1] = random.Uniform(0, 8);
}

void Towns(Random& random, int64_t /*index*/, std::span<double> row) {
  Random town = DrawGroup(random);
  row[0] = town.Uniform(-50, 70) + 0.1 * random.Normal();
  row[1] = town.Uniform(-180, 180) + 0.1 * random.Normal();
}

void FirstMissing(Random& random, int64_t index, std::span<double> row) {
  Embeddings(random, index, row);
  if (index == 0) std::ranges::fill(row, -999'999);
}

std::vector<NamedSpace> AllSpaces(int dim) {
  std::vector<double> variances(dim);
  std::vector<double> inverse(dim * dim);
  for (int i = 0; i < dim; ++i) {
    variances[i] = 1 + i % 5;
    for (int j = 0; j < dim; ++j) inverse[i * dim + j] = std::pow(0.5, std::abs(i - j));
  }
  return {
      {"euclidean", {{MetricKind::kEuclidean}}},
      {"sqeuclidean", {{MetricKind::kSquaredEuclidean}}},
      {"cityblock", {{MetricKind::kCityblock}}},
      {"chebyshev", {{MetricKind::kChebyshev}}},
      {"minkowski:3", {{MetricKind::kMinkowski, 3}}},
      {"minkowski:0.7", {{MetricKind::kMinkowski, 0.7}}},
      {"cosine", {{MetricKind::kCosine}}},
      {"correlation", {{MetricKind::kCorrelation}}},
      {"spearman", {{MetricKind::kSpearman}}},
      {"dot", {{MetricKind::kDot}}},
      {"canberra", {{MetricKind::kCanberra}}},
      {"braycurtis", {{MetricKind::kBrayCurtis}}},
      {"jensenshannon", {{MetricKind::kJensenShannon}}},
      {"hamming", {{MetricKind::kHamming}}},
      {"jaccard", {{MetricKind::kJaccard}}},
      {"dice", {{MetricKind::kDice}}},
      {"seuclidean",
       {{MetricKind::kStandardizedEuclidean, 2, Whitening::FromVariances(variances).value()}}},
      {"mahalanobis",
       {{MetricKind::kMahalanobis, 2, Whitening::FromInverseCovariance(inverse).value()}}},
      {"periodic", {.box = std::vector<double>(dim, 5)}},
  };
}

}  // namespace vernier::benchmarks
