// The calls that manage sets. The queries are in client_queries.cc.
#include "client/client.h"

#include <algorithm>
#include <utility>

#include "client/connection.h"
#include "client/internal/context.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

using enum internal::Idempotency;

// Small enough that the server works on one message while the next is on its way.
constexpr int64_t kUploadBytes = int64_t{2} << 20;

absl::StatusOr<std::vector<PointsView>> CutIntoMessages(std::span<const PointsView> parts) {
  std::vector<PointsView> chunks;
  for (const PointsView& part : parts) {
    VERNIER_RETURN_IF_ERROR(internal::CheckShape(part));
    const int64_t step = std::max<int64_t>(1, kUploadBytes / part.row_bytes());
    for (int64_t first = 0; first < part.rows(); first += step) {
      chunks.push_back(part.Slice(first, std::min(step, part.rows() - first)));
    }
  }
  return chunks;
}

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

absl::StatusOr<WriteResult> Client::Write(std::string_view set, PointsView points,
                                          const WriteOptions& options) const {
  return Write(set, std::span(&points, 1), options);
}

absl::StatusOr<WriteResult> Client::Write(std::string_view set, std::span<const PointsView> parts,
                                          const WriteOptions& options) const {
  VERNIER_ASSIGN_OR_RETURN(const std::vector<PointsView> chunks, CutIntoMessages(parts));
  size_t sent = 0;
  int64_t rows = 0;
  const auto next = [&](v1::WritePointsRequest& request) {
    request.clear_header();
    if (sent == 0) {
      request.mutable_header()->set_set(std::string(set));
      request.mutable_header()->set_mode(options.replace ? v1::WRITE_MODE_REPLACE
                                                         : v1::WRITE_MODE_APPEND);
    }
    if (sent < chunks.size()) {
      internal::Encode(chunks[sent], *request.mutable_points());
      rows += chunks[sent++].rows();
    }
    if (sent == chunks.size()) request.mutable_commit()->set_row_count(rows);
  };
  const auto attempt = [&](absl::Time deadline) {
    sent = 0;
    rows = 0;
    return context_->connection->WritePoints(next, deadline);
  };
  VERNIER_ASSIGN_OR_RETURN(
      const auto response,
      context_->Retry(kNonIdempotent, context_->Deadline(options.timeout), attempt));
  return WriteResult{.set = internal::Decode(response.set()), .first_id = response.first_id()};
}

}  // namespace vernier
