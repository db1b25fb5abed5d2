// Which segments of a set are better scored as loose rows than searched.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/batch.h"
#include "kernels/segment.h"

namespace vernier::kernels {

// How many rows a loose search of `part` visits: its live ones if they are listed, or else all.
int64_t LooseSize(const LiveSegment& part);

// For each segment, whether it is loose. Those that are fit one LooseJob, and have a live row.
// `values` is Device::LooseValues.
std::vector<bool> ChooseLoose(std::span<const LiveSegment> set, const Batch& batch, int64_t values);

}  // namespace vernier::kernels
