// Addresses to listen on: HOST:PORT, with an IPv6 host in brackets, or unix:PATH.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace vernier::server {

struct Endpoint {
  std::string host;  // Without brackets.
  uint16_t port = 0;
};

// Nothing unless `address` has both a host and a port.
std::optional<Endpoint> ParseEndpoint(const std::string& address);

// Whether only this machine can reach `address`. Of host names, only "localhost" is trusted to.
bool IsLocal(const std::string& address);

// `address`, with the port that it was given in the end.
std::string WithPort(const std::string& address, int port);

// UNAVAILABLE.
absl::Status CannotListen(const std::string& address);

}  // namespace vernier::server
