// Answers Matrix.
#pragma once

#include "server/rpc/operands.h"
#include "server/rpc/reply.h"
#include "vernier/v1/queries.pb.h"

namespace vernier::server {

// Checks `request` and starts its reply, which borrows from it. Waits for the device if
// OperandFields::Blocks says so.
ReplyOr<v1::MatrixResponse> Answer(const v1::MatrixRequest& request, const Resources& resources);

}  // namespace vernier::server
