// The reply of ReadPoints.
#pragma once

#include "server/rpc/reply.h"
#include "server/rpc/resources.h"
#include "vernier/v1/sets.pb.h"

namespace vernier::server {

// May wait for the device. The reply does not borrow from the request.
ReplyOr<v1::ReadPointsResponse> ReadBack(const v1::ReadPointsRequest& request,
                                         const Resources& resources);

}  // namespace vernier::server
