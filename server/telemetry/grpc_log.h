// Takes over the logs of gRPC and Protobuf, which would write lines of their own form.
#pragma once

#include <memory>

#include "spdlog/fwd.h"

namespace vernier::server {

// Their errors become warnings, since most are about a peer, such as a failed handshake. Anybody
// can cause those, so only a few a minute are kept unless `logger` takes debug records.
void CaptureGrpcLog(std::shared_ptr<spdlog::logger> logger);

// Once accept() has failed, as it does when descriptors run out, gRPC 1.51 never calls it again.
// Only its log tells.
bool GrpcHasStoppedAccepting();

}  // namespace vernier::server
