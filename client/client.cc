// The calls that manage sets. The others are in the files client_*.cc.
#include "client/client.h"

#include <utility>

#include "client/connection.h"
#include "client/internal/context.h"
#include "client/internal/route.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

using internal::Route;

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
    : context_(
          std::make_shared<internal::Context>(internal::Fleet::Open(address, options), options)) {}

Client::Client(std::shared_ptr<const Connection> connection, const ClientOptions& options)
    : context_(std::make_shared<internal::Context>(
          std::make_shared<internal::Fleet>(std::move(connection), options), options)) {}

absl::StatusOr<SetInfo> Client::CreateSet(std::string_view name, const Schema& schema) const {
  v1::CreateSetRequest request;
  request.set_name(std::string(name));
  internal::Encode(schema, *request.mutable_schema());
  Route route(*context_, Route::Kind::kManage, context_->Deadline(), name);
  VERNIER_ASSIGN_OR_RETURN(const auto response, route.Call(&Connection::CreateSet, request));
  route.Changed(response.set());
  return internal::Decode(response.set());
}

absl::StatusOr<SetInfo> Client::GetSet(std::string_view name) const {
  v1::GetSetRequest request;
  request.set_name(std::string(name));
  Route route(*context_, Route::Kind::kDescribe, context_->Deadline(), name);
  return route.Run([&](const Connection& server, absl::Time deadline) -> absl::StatusOr<SetInfo> {
    VERNIER_ASSIGN_OR_RETURN(const auto response, server.GetSet(request, deadline));
    VERNIER_RETURN_IF_ERROR(route.Check(response.set()));
    return internal::Decode(response.set());
  });
}

absl::StatusOr<std::vector<SetInfo>> Client::ListSets() const {
  Route route(*context_, Route::Kind::kDescribe, context_->Deadline());
  return route.Run([&](const Connection& server, absl::Time deadline) {
    absl::StatusOr<std::vector<SetInfo>> sets = ReadSets(server, deadline);
    if (const absl::Status fresh = sets.ok() ? route.Check(*sets) : sets.status(); !fresh.ok()) {
      sets = fresh;
    }
    return sets;
  });
}

absl::Status Client::DeleteSet(std::string_view name) const {
  v1::DeleteSetRequest request;
  request.set_name(std::string(name));
  Route route(*context_, Route::Kind::kManage, context_->Deadline(), name);
  VERNIER_RETURN_IF_ERROR(route.Call(&Connection::DeleteSet, request).status());
  route.Changed(v1::PointSet());
  return absl::OkStatus();
}

absl::StatusOr<ServerStats> Client::GetStats() const {
  Route route(*context_, Route::Kind::kWrite, context_->Deadline());
  VERNIER_ASSIGN_OR_RETURN(const auto response, route.Call(&Connection::GetStats));
  return internal::Decode(response);
}

}  // namespace vernier
