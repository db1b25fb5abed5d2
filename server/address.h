// Addresses to listen on: HOST:PORT, with an IPv6 host in brackets, or unix:PATH.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace vernier::server {

// Whether only this machine can reach `address`. Of host names, only "localhost" is trusted to.
bool IsLocal(const std::string& address);

// `address`, with the port that it was given in the end.
std::string WithPort(const std::string& address, int port);

// UNAVAILABLE.
absl::Status CannotListen(const std::string& address);

}  // namespace vernier::server
