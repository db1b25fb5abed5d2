// Measures a block of pairs in register tiles.
#pragma once

#include <cuda/std/variant>

#include "kernels/cuda/device.h"
#include "kernels/reduce/tally.h"
#include "kernels/tile/direct.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

inline constexpr int kTileSide = 64;

// Up to this many axes, a tile would spend more on staging than on arithmetic.
inline constexpr int kNarrow = 4;

// Takes a Tally for each query and each kTileSide rows.
struct TallySink {
  ReduceQueries queries;
  Target target;
  Tally* out;
  bool exact;  // Otherwise only the sums are kept.
};

// Chosen at run time, so that each metric's kernels are compiled once.
using TileSink = cuda::std::variant<BoundSink, CollectSink, Entries, TallySink>;

// ForEachPair for a rough block that is not paired, and a formula that HasTile. A pair's bits
// depend on its two rows and their types alone.
void TilePairs(CudaDevice& device, const PairBlock& block, const TileSink& sink);

}  // namespace vernier::kernels
