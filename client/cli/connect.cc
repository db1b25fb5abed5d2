#include "client/cli/connect.h"

#include <random>

#include "absl/strings/str_format.h"
#include "client/cli/terminal.h"
#include "client/internal/text.h"

namespace vernier::cli {

std::string AddressOf(const Arguments& arguments) {
  if (arguments.servers.empty()) return std::string(kDefaultAddress);
  return internal::Join(arguments.servers, ",");
}

ClientOptions ClientOptionsOf(const Arguments& arguments) {
  ClientOptions options = arguments.client;
  if (arguments.timeout_seconds) options.timeout = absl::Seconds(*arguments.timeout_seconds);
  return options;
}

bool HasReplicas(const Arguments& arguments) {
  return arguments.servers.size() > 1 || !arguments.client.readers.empty();
}

absl::StatusOr<std::optional<SetInfo>> FindSet(const Client& client, const std::string& name) {
  absl::StatusOr<SetInfo> set = client.GetSet(name);
  if (absl::IsNotFound(set.status())) return std::nullopt;
  return set;
}

std::string TemporaryName() {
  std::random_device random;
  return absl::StrFormat("temporary-%08x%08x", random(), random());
}

absl::Status CreateProvisionally(const Client& client, const Arguments& arguments,
                                 const std::string& name, const Schema& schema, Undo& undo) {
  // The command's own connections may be stuck behind its upload, and its timeout may be any.
  ClientOptions options = arguments.client;
  options.timeout = absl::Seconds(3);
  const bool shared = arguments.command == Command::kLoad;
  const auto drop = [address = AddressOf(arguments), options, shared, name] {
    const Client fresh(address, options);
    const absl::StatusOr<SetInfo> set = fresh.GetSet(name);
    if (shared && set.ok() && set->point_count > 0) return;
    const absl::Status status = set.ok() ? fresh.DeleteSet(name) : set.status();
    if (status.ok() || absl::IsNotFound(status)) return;
    Say(absl::StrFormat("vernier: the set %1$s may be left: `vernier drop %1$s` deletes it", name));
  };
  return undo.Make([&] { return client.CreateSet(name, schema).status(); }, drop);
}

}  // namespace vernier::cli
