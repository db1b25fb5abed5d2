// Has gRPC enforce a Security.
#pragma once

#include <memory>

#include "grpcpp/security/server_credentials.h"
#include "server/security/security.h"

namespace vernier::server {

// Credentials for one port. Each handshake uses the latest certificates. A call without a valid
// token, to any service, is refused on its headers: none of its messages is read, and no handler
// learns of it. `security` must outlive the gRPC server.
std::shared_ptr<grpc::ServerCredentials> MakeCredentials(Security& security);

}  // namespace vernier::server
