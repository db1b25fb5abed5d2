// Where servers are.
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace vernier::internal {

struct Target {
  std::string address;  // As gRPC takes it.
  std::string host;     // The DNS name that gave `address`, which certificates must have; if any.

  friend auto operator<=>(const Target&, const Target&) = default;
};

// The addresses in a list with commas. At least one, which may be empty.
std::vector<std::string> SplitAddresses(std::string_view list);

// Whether what is sent to `address` surely stays on this machine.
bool IsLoopback(std::string_view address);

// Each IP address behind "name:port", or none if the name does not resolve. Any other kind of
// address stands for itself. It may wait for DNS.
std::vector<Target> Resolve(const std::string& address);

}  // namespace vernier::internal
