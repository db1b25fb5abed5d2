// The Connection that talks to a server.
#pragma once

#include <memory>

#include "client/connection.h"
#include "client/internal/address.h"
#include "client/internal/credentials.h"

namespace vernier::internal {

// As Connection::Open.
std::shared_ptr<const Connection> Connect(Target target, int sockets,
                                          std::shared_ptr<Credentials> credentials);

}  // namespace vernier::internal
