// Serves a request whose queries may return different rows, by searches whose queries may not.
//
// The first k rows that a query may return are a prefix of those that it may return among any
// longer list. So a query with denied ids asks for that many more, and queries with mild filters
// share one unfiltered search with a surplus. One that is left short is searched again under its
// own filter.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/denials.h"
#include "kernels/requests.h"

namespace vernier::kernels {

// Answers as SearchSet does. The request has a query and a live row, and no filters.
using PlainSearch =
    absl::FunctionRef<absl::StatusOr<SearchResult>(const SearchRequest&, const Denials&)>;

// Halves any search that is RESOURCE_EXHAUSTED, down to single queries.
absl::StatusOr<SearchResult> SearchFiltered(const SearchRequest& request, PlainSearch search);

}  // namespace vernier::kernels
