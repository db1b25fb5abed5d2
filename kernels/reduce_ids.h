// A reduction in its caller's terms. The kernels know only dense ids, and one excluded id a query.
#pragma once

#include <cstdint>

#include "kernels/device.h"
#include "kernels/reduce/reduction.h"
#include "kernels/requests.h"

namespace vernier::kernels {

// A query that denies ids is reduced under a bitmap without them, with any neighbours that deny the
// same. Subtracting their distances instead could cancel every digit of a sum.
//
// A distance too large for float64 may leave a result that is not finite.
ReduceResult ReduceByIds(Device& device, const ReduceRequest& request);

// Takes in what some of the rows gave to the queries from `first` on.
void JoinReduced(const ReduceResult& part, int64_t first, ReduceResult& whole);

}  // namespace vernier::kernels
