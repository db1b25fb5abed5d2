#include "client/internal/address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "absl/strings/str_cat.h"
#include "client/internal/text.h"

namespace vernier::internal {
namespace {

struct HostAndPort {
  std::string host;
  std::string port;
};

bool IsUnixSocket(std::string_view address) {
  return address.starts_with("unix:") || address.starts_with("unix-abstract:");
}

// Nothing for the rest of what gRPC takes: a path, a list, or a name with a DNS server of its own.
std::optional<HostAndPort> Parse(std::string_view address) {
  if (IsUnixSocket(address)) return std::nullopt;
  for (const std::string_view scheme : {"dns:///", "ipv4:", "ipv6:"}) {
    if (!address.starts_with(scheme)) continue;
    address.remove_prefix(scheme.size());
    break;
  }
  const size_t colon = address.rfind(':');
  if (colon == std::string_view::npos || address.find_first_of("/,") != std::string_view::npos ||
      !ParseNumber<uint16_t>(address.substr(colon + 1))) {
    return std::nullopt;
  }
  std::string_view host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string_view::npos) {
    return std::nullopt;
  }
  return HostAndPort{std::string(host), std::string(address.substr(colon + 1))};
}

// An IPv4 address comes in the form that IPv6 has for it.
std::optional<in6_addr> ParseIp(const std::string& host) {
  in6_addr ip{};
  if (inet_pton(AF_INET6, host.c_str(), &ip) == 1) return ip;
  if (inet_pton(AF_INET6, ("::ffff:" + host).c_str(), &ip) == 1 && IN6_IS_ADDR_V4MAPPED(&ip)) {
    return ip;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> SplitAddresses(std::string_view list) {
  std::vector<std::string> addresses = Split(list, ',');
  std::erase(addresses, "");
  const auto has_colon = [](const std::string& address) {
    return address.find(':') != std::string::npos;
  };
  // The first two are lists that gRPC reads, and the last is a path with a comma.
  if (addresses.empty() || list.starts_with("ipv4:") || list.starts_with("ipv6:") ||
      (IsUnixSocket(list) && !std::ranges::all_of(addresses, has_colon))) {
    return {std::string(list)};
  }
  return addresses;
}

bool IsLoopback(std::string_view address) {
  const std::optional<HostAndPort> parsed = Parse(address);
  if (!parsed) return IsUnixSocket(address);
  const std::optional<in6_addr> ip = ParseIp(parsed->host);
  if (!ip) return parsed->host == "localhost";
  return IN6_IS_ADDR_LOOPBACK(&*ip) || (IN6_IS_ADDR_V4MAPPED(&*ip) && ip->s6_addr[12] == 127);
}

std::vector<Target> Resolve(const std::string& address) {
  const std::optional<HostAndPort> parsed = Parse(address);
  if (!parsed || ParseIp(parsed->host)) return {{address}};
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(parsed->host.c_str(), nullptr, &hints, &found) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  std::vector<Target> targets;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::array<char, NI_MAXHOST> ip{};
    if (getnameinfo(each->ai_addr, each->ai_addrlen, ip.data(), ip.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0) {
      continue;
    }
    const std::string host =
        each->ai_family == AF_INET6 ? absl::StrCat("[", ip.data(), "]") : ip.data();
    targets.push_back({absl::StrCat(host, ":", parsed->port), parsed->host});
  }
  return targets;
}

}  // namespace vernier::internal
