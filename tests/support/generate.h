// Seeded point sets: the ordinary ones, and those that break other systems.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "kernels/points.h"
#include "tests/support/point_set.h"
#include "tests/support/random.h"

namespace vernier::test {

// Draws the coordinates of row `index` into `row`. Several threads call it at once.
using Distribution = std::function<void(Random& random, int64_t index, std::span<double> row)>;

// Draws the rows in parallel. The result does not depend on the number of threads.
PointSet Generate(const Distribution& distribution, kernels::DataType type, int64_t rows, int dim,
                  uint64_t seed);

// In all of these the seed only picks the sample, so a second seed gives queries for the first.
void Gaussian(Random& random, int64_t index, std::span<double> row);  // Standard normal.
void Uniform(Random& random, int64_t index, std::span<double> row);   // In the unit cube.
// 1,000 Gaussian blobs in the unit cube, with deviations log-uniform from 0.001 to 0.032.
void Clustered(Random& random, int64_t index, std::span<double> row);
// (latitude, longitude) in degrees, uniform over the sphere.
void Globe(Random& random, int64_t index, std::span<double> row);

void Duplicates(Random& random, int64_t index, std::span<double> row);   // Seven distinct rows.
void Lattice(Random& random, int64_t index, std::span<double> row);      // Small integers: ties.
void Offset(Random& random, int64_t index, std::span<double> row);       // Normal around 1e6.
void Outlier(Random& random, int64_t index, std::span<double> row);      // Row 3 is at 1e12.
void FarClusters(Random& random, int64_t index, std::span<double> row);  // Tight, and far apart.
void FarToNear(Random& random, int64_t index, std::span<double> row);    // Closing on the origin.
void HeavyTails(Random& random, int64_t index, std::span<double> row);   // Cauchy.
void LoudAxis(Random& random, int64_t index, std::span<double> row);     // Axis 0 is 1e4 times.

struct NamedDistribution {
  std::string_view name;
  void (*draw)(Random& random, int64_t index, std::span<double> row);
};

// Those that suit any dimension.
inline constexpr auto kDistributions = std::to_array<NamedDistribution>({
    {"Gaussian", Gaussian},
    {"Uniform", Uniform},
    {"Clustered", Clustered},
    {"Duplicates", Duplicates},
    {"Lattice", Lattice},
    {"Offset", Offset},
    {"Outlier", Outlier},
    {"FarClusters", FarClusters},
    {"FarToNear", FarToNear},
    {"HeavyTails", HeavyTails},
    {"LoudAxis", LoudAxis},
});

// `distribution`, with each value multiplied by `scale` and then moved by `shift`.
Distribution Affine(Distribution distribution, double scale, double shift = 0);

}  // namespace vernier::test
