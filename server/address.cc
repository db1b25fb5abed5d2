#include "server/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <charconv>
#include <system_error>

namespace vernier::server {
namespace {

bool IsSocketFile(const std::string& address) {
  return address.starts_with("unix:") || address.starts_with("unix-abstract:");
}

// With any brackets.
std::string HostOf(const std::string& address) {
  return address.ends_with(']') ? address : address.substr(0, address.rfind(':'));
}

}  // namespace

std::optional<Endpoint> ParseEndpoint(const std::string& address) {
  Endpoint endpoint = {HostOf(address)};
  if (endpoint.host.empty() || endpoint.host == address) return std::nullopt;
  const char* const end = address.data() + address.size();
  const auto [last, error] =
      std::from_chars(address.data() + endpoint.host.size() + 1, end, endpoint.port);
  if (error != std::errc() || last != end) return std::nullopt;
  if (endpoint.host.starts_with('[') && endpoint.host.ends_with(']')) {
    endpoint.host = endpoint.host.substr(1, endpoint.host.size() - 2);
  }
  return endpoint;
}

bool IsLocal(const std::string& address) {
  const std::string host = HostOf(address);
  if (IsSocketFile(address) || host == "localhost") return true;
  if (host.starts_with('[') && host.ends_with(']')) {
    in6_addr six = {};
    return inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &six) == 1 &&
           IN6_IS_ADDR_LOOPBACK(&six);
  }
  in_addr four = {};
  return inet_pton(AF_INET, host.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
}

std::string WithPort(const std::string& address, int port) {
  return IsSocketFile(address) ? address : HostOf(address) + ":" + std::to_string(port);
}

absl::Status CannotListen(const std::string& address) {
  return absl::UnavailableError("Cannot listen on " + address +
                                ": the address is in use, or is not this machine's.");
}

}  // namespace vernier::server
