// Answers Reduce.
#pragma once

#include "server/rpc/operands.h"
#include "server/rpc/reply.h"
#include "vernier/v1/reductions.pb.h"

namespace vernier::server {

// Checks `request` and starts its reply, which borrows from it. Waits for the device if
// OperandFields::Blocks says so.
ReplyOr<v1::ReduceResponse> Answer(const v1::ReduceRequest& request, const Resources& resources);

}  // namespace vernier::server
