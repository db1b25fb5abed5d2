// Random problems that their metric is defined on.
#pragma once

#include <cstdint>
#include <memory>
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
// the metric is undefined on are mended, and a metric that lacks its whitening is given one.
Problem DrawProblem(Random& random, const Space& space, const test::Distribution& distribution,
                    const Shape& shape);

// The same, with all the queries from a distribution of their own.
Problem DrawProblem(Random& random, const Space& space, const test::Distribution& points,
                    const test::Distribution& queries, const Shape& shape);

// Periods of the order of `scale`, with some axes left open.
std::vector<double> DrawBox(Random& random, int dim, double scale = 1);

// Variances over twelve octaves, and for Mahalanobis strong correlations too.
std::shared_ptr<const Whitening> DrawWhitening(Random& random, MetricKind kind, int dim);

// Each list holds the next. Those of the first may lack a whitening, and those of the second suit
// any dimension past 1 and almost any row. The norms take a box.
std::vector<Metric> AllButHaversine();
std::vector<Metric> VectorMetrics();
std::vector<Metric> Norms();

// (latitude, longitude): the globe, a street, a pole, the date line, antipodes and a coarse grid.
std::span<const test::NamedDistribution> Places();

}  // namespace vernier::kernels
