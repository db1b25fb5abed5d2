// A reduction whose queries are on the device already. Engine adds the copy.
#pragma once

#include <span>

#include "kernels/device.h"
#include "kernels/metric/metric.h"
#include "kernels/points.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/reduction.h"
#include "kernels/segment.h"

namespace vernier::kernels {

// Takes no account of the number of queries, so that a query's bits do not depend on its batch.
// `set` has at least one segment.
ReduceMethod ChooseMethod(std::span<const LiveSegment> set, const Metric& metric,
                          Reduction reduction, DataType query_type);

// There is at least one segment and one query. A distance too large for float64 may leave a result
// that is not finite.
ReduceResult ReduceSet(Device& device, std::span<const LiveSegment> set, const Metric& metric,
                       Reduction reduction, const ReduceQueries& queries);

}  // namespace vernier::kernels
