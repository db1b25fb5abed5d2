// Compares a sample of a timed answer with a brute force. A wrong one is a std::runtime_error.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/points.h"
#include "kernels/query.h"
#include "kernels/row_mask.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace vernier::benchmarks {

// The host's copy of what the device was asked. Ids are row numbers.
struct Problem {
  test::Space space;
  kernels::PointsView points;
  kernels::PointsView queries;
  const kernels::RowMask* live = nullptr;  // Null if all are.
};

// `reaches` holds one for each query, or one for all.
void CheckSearch(const Problem& problem, std::span<const kernels::Reach> reaches,
                 kernels::Goal goal, kernels::Memory& memory, const kernels::Answers& answers,
                 test::Random random);

void CheckMatrix(const Problem& problem, const kernels::Array<float>& matrix, bool paired,
                 test::Random random);

// `sums` are those of the first queries. For these two, both sides are float32.
void CheckSums(const Problem& problem, std::span<const double> sums, test::Random random);
void CheckTotal(double total, double expected);

}  // namespace vernier::benchmarks
