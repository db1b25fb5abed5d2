// Makes one search's lists and totals of those that several devices gave. Marks are left out.
#pragma once

#include <span>

#include "kernels/query.h"
#include "kernels/requests.h"

namespace vernier::kernels {

// The parts answer consecutive runs of the queries.
SearchResult JoinQueries(std::span<const SearchResult> parts);

// The parts answer all the queries, each for points of its own.
SearchResult JoinPoints(std::span<const SearchResult> parts, std::span<const Reach> reaches);

}  // namespace vernier::kernels
