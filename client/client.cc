// The calls that manage sets. The others are in the files client_*.cc.
#include "client/client.h"

#include <utility>

#include "client/connection.h"
#include "client/internal/context.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

using enum internal::Idempotency;

absl::StatusOr<std::vector<SetInfo>> ReadSets(const Connection& connection, absl::Time deadline) {
  const auto reply = connection.ListSets(deadline);
  std::vector<SetInfo> sets;
  for (v1::ListSetsResponse response;;) {
    VERNIER_ASSIGN_OR_RETURN(const bool more, reply->Read(response));
    if (!more) return sets;
    for (const v1::PointSet& set : response.sets()) sets.push_back(internal::Decode(set));
  }
}

}  // namespace

Client::Client(std::string_view address, const ClientOptions& options)
    : Client(Connection::Open(std::string(address), options.connections), options) {}

Client::Client(std::shared_ptr<const Connection> connection, const ClientOptions& options)
    : context_(std::make_shared<internal::Context>(std::move(connection), options)) {}

absl::StatusOr<SetInfo> Client::CreateSet(std::string_view name, const Schema& schema) const {
  v1::CreateSetRequest request;
  request.set_name(std::string(name));
  internal::Encode(schema, *request.mutable_schema());
  VERNIER_ASSIGN_OR_RETURN(const auto response,
                           context_->Call(kNonIdempotent, &Connection::CreateSet, request));
  return internal::Decode(response.set());
}

absl::StatusOr<SetInfo> Client::GetSet(std::string_view name) const {
  v1::GetSetRequest request;
  request.set_name(std::string(name));
  VERNIER_ASSIGN_OR_RETURN(const auto response,
                           context_->Call(kIdempotent, &Connection::GetSet, request));
  return internal::Decode(response.set());
}

absl::StatusOr<std::vector<SetInfo>> Client::ListSets() const {
  return context_->Call(kIdempotent, ReadSets);
}

absl::Status Client::DeleteSet(std::string_view name) const {
  v1::DeleteSetRequest request;
  request.set_name(std::string(name));
  return context_->Call(kNonIdempotent, &Connection::DeleteSet, request).status();
}

absl::StatusOr<ServerStats> Client::GetStats() const {
  VERNIER_ASSIGN_OR_RETURN(const auto response, context_->Call(kIdempotent, &Connection::GetStats));
  return internal::Decode(response);
}

}  // namespace vernier
