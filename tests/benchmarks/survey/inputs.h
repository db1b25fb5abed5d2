// Points like those that users bring, to which no kernel was tuned.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace vernier::benchmarks {

// Topics of very unequal sizes, about a common mean, with a spectrum that decays.
void Embeddings(test::Random& random, int64_t index, std::span<double> row);
// What a scanner on a tripod sees of hilly ground: dense at its foot and sparse 300 m away.
void Terrain(test::Random& random, int64_t index, std::span<double> row);
// Log-normal amounts, half of them zero. Every metric but haversine is defined on them.
void Abundances(test::Random& random, int64_t index, std::span<double> row);
// (latitude, longitude) about towns of very unequal sizes.
void Towns(test::Random& random, int64_t index, std::span<double> row);
// Embeddings, but row 0 is a missing-value code.
void FirstMissing(test::Random& random, int64_t index, std::span<double> row);

struct NamedSpace {
  std::string name;
  test::Space space;
};

// Each metric that takes Abundances of `dim` values, and a periodic box.
std::vector<NamedSpace> AllSpaces(int dim);

}  // namespace vernier::benchmarks
