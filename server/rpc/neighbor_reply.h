// Answers Nearest and Radius.
#pragma once

#include "server/rpc/operands.h"
#include "server/rpc/reply.h"
#include "vernier/v1/queries.pb.h"

namespace vernier::server {

// Checks `request` and starts its reply, which borrows from it. Waits for the device if
// OperandFields::Blocks says so.
ReplyOr<v1::NearestResponse> Answer(const v1::NearestRequest& request, const Resources& resources);
ReplyOr<v1::RadiusResponse> Answer(const v1::RadiusRequest& request, const Resources& resources);

}  // namespace vernier::server
