// The scan's inner loops, for the widest vectors that the processor has. A tile is kTileRows rows,
// stored axis by axis.
#pragma once

#include <cstdint>

#include "kernels/scan/half.h"

namespace vernier::kernels {

// `count` is a whole number of tiles' rows.
void Widen(const Half* halves, int64_t count, float* out);

// Writes the products of the tile's first `count` queries with its rows, kTileRows for each query.
// `products` has room for a whole tile of queries.
void MultiplyTiles(const float* queries, int count, const Half* rows, int width, float* products);

// Writes QueryTerms::Level for each row of a tile, and the least of each of its groups.
void LevelsOfTile(const float* biases, float weight, const float* products, float* levels,
                  float* least);

}  // namespace vernier::kernels
