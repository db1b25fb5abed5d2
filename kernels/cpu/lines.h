// Measures a block of pairs on the CPU's threads, and hands the distances over line by line. The
// measuring, which is most of the code, is then compiled once for all their uses.
#pragma once

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "kernels/cpu/device.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

// One member's distances from one panel of columns.
struct Line {
  int64_t member;
  int32_t first_column;
  std::span<double> distances;
};

// How many columns make a panel, of which only the last is short. A multiple of 64.
int PanelColumns(int width);

// Calls `take` once for each member and panel, on any thread. tile/pairs.h has the tolerance.
void ForEachLine(CpuDevice& device, const PairBlock& block,
                 absl::FunctionRef<void(const Line&)> take);

// The same, for a `take` that would copy its line to `matrix`, which is [member][column]. Lines of
// finite distances may be written there instead of being taken.
void ForEachLine(CpuDevice& device, const PairBlock& block, double* matrix,
                 absl::FunctionRef<void(const Line&)> take);

// Writes the line's scores.
void ScoreLine(const PairBlock& block, const Line& line);

}  // namespace vernier::kernels
