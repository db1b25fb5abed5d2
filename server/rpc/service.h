// VernierService, on gRPC's callback API.
#pragma once

#include <memory>

#include "grpcpp/impl/service_type.h"
#include "server/rpc/runtime.h"

namespace vernier::server {

// Its handlers never wait for the device. `runtime` must outlive it.
std::unique_ptr<grpc::Service> MakeService(Runtime& runtime);

}  // namespace vernier::server
