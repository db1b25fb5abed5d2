// A distance matrix whose sides and entries stay on the device. Engine adds the copies.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/device.h"
#include "kernels/metric/metric.h"
#include "kernels/points.h"
#include "kernels/segment.h"
#include "kernels/tile/entries.h"

namespace vernier::kernels {

// Writes the entries of `rows` against `columns` to `out`, and says whether all fit their type.
//
// Which kernel runs depends on the metric, the dimension, the types and the form, and never on the
// number of rows or columns. So an entry has the same bits however a matrix is cut into slices.
bool WriteMatrix(Device& device, const Metric& metric, PointsView rows, const SegmentRows& columns,
                 const MatrixForm& form, std::byte* out);

}  // namespace vernier::kernels
