// The scan for standardised Euclidean and Mahalanobis distance.
//
// It filters by the Euclidean distance between whitened copies, u = W (x - origin) for a row and v
// for a query, while scores whiten the difference of the originals. With e = Whitening::rounding(),
// the copies are out by e |u| and e |v| and the score by e |u - v|. So half the squares of the two
// distances differ by at most 2 e (|u| + |v|)^2, which is below 8 e (|y|^2 + |p|^2 + 4 |centre|^2)
// in the names of bound.h. The slack has room for the first term, and the others join the anchor.
#pragma once

#include <memory>

#include "kernels/device.h"
#include "kernels/metric/metric.h"
#include "kernels/options.h"
#include "kernels/points.h"

namespace vernier::kernels {

// IsWhitened(metric.kind) must hold. Null if the bound does not cover the rows or the whitening.
std::unique_ptr<Index> BuildWhitenedScan(Device& device, PointsView points, const Metric& metric,
                                         Path path);

}  // namespace vernier::kernels
