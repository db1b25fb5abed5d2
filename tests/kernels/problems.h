// Random problems that their metric is defined on.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/kernels/ranking.h"
#include "tests/support/generate.h"

namespace vernier::kernels {

struct Shape {
  int64_t points;
  int64_t queries;
  int dim;
  DataType type = kFloat32;
};

// Draws points and queries from `distribution`; every fourth query is a copy of a point. Rows that
// the metric is undefined on are mended.
Problem DrawProblem(Random& random, const Space& space, const test::Distribution& distribution,
                    const Shape& shape);

// The same, with all the queries from a distribution of their own.
Problem DrawProblem(Random& random, const Space& space, const test::Distribution& points,
                    const test::Distribution& queries, const Shape& shape);

// Periods of the order of `scale`, with some axes left open.
std::vector<double> DrawBox(Random& random, int dim, double scale = 1);

// The metrics that suit any dimension past 1, and the norms among them, which take a box.
std::vector<Metric> VectorMetrics();
std::vector<Metric> Norms();

// (latitude, longitude): the globe, a street, a pole, the date line, antipodes and a coarse grid.
std::span<const test::NamedDistribution> Places();

}  // namespace vernier::kernels
