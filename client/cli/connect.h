// Reaches the servers, and makes the sets that a command may have to take back.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/undo.h"
#include "client/client.h"

namespace vernier::cli {

// What the flags give Client's constructor.
std::string AddressOf(const Arguments& arguments);
ClientOptions ClientOptionsOf(const Arguments& arguments);

// Whether the flags name more than one server.
bool HasReplicas(const Arguments& arguments);

// The set, or nothing if there is none of that name.
absl::StatusOr<std::optional<SetInfo>> FindSet(const Client& client, const std::string& name);

// A name that no other set has.
std::string TemporaryName();

// Creates a set that `undo` deletes. That of a load stays if anyone has written to it by then.
absl::Status CreateProvisionally(const Client& client, const Arguments& arguments,
                                 const std::string& name, const Schema& schema, Undo& undo);

}  // namespace vernier::cli
