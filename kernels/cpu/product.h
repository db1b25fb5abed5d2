// The scan's inner loops, for the widest vectors that the processor has. A tile of rows or of
// queries is stored axis by axis.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/scan/code.h"

namespace vernier::kernels {

// `count` is a multiple of kTileQueries.
void Widen(Code code, const std::byte* codes, int64_t count, float* out);

// Writes the products of the tile's first `count` queries with its rows, kTileRows for each query.
// `products` has room for a whole tile of queries.
void MultiplyTiles(Code code, const float* queries, int count, const std::byte* rows, int width,
                   float* products);

// Of kTileRows products.
float GreatestOfTile(const float* products);

}  // namespace vernier::kernels
