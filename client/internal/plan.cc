#include "client/internal/plan.h"

#include <variant>

#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"

namespace vernier::internal {
namespace {

const v1::ReplyHeader* HeaderOf(const v1::TaggedAnswer& answer) {
  const auto of = [](const auto& reply) { return reply.has_header() ? &reply.header() : nullptr; };
  if (answer.has_nearest()) return of(answer.nearest());
  if (answer.has_radius()) return of(answer.radius());
  return answer.has_matrix() ? of(answer.matrix()) : of(answer.reduce());
}

}  // namespace

absl::StatusOr<std::vector<Part>> Plan::Split() const {
  VERNIER_RETURN_IF_ERROR(refusal);
  VERNIER_RETURN_IF_ERROR(CheckSides(data, queries));
  const int64_t room =
      context->options.max_request_bytes - static_cast<int64_t>(request.ByteSizeLong());
  if (!request.matrix().paired()) return SplitQueries(data, queries, room);
  absl::StatusOr<std::vector<Part>> parts = SplitPairs(data, queries, room);
  if (!parts.ok() || parts->size() == 1 || !request.matrix().has_filter()) return parts;
  return absl::InvalidArgumentError(
      "pairs with a filter must fit in one request: load the sides as sets");
}

void Plan::Fill(const Part& part, v1::TaggedQuery& out) const {
  const auto fill = [&](auto& fields) {
    if (part.data || !fields.has_data()) {
      Encode(part.data ? *part.data : data, *fields.mutable_data());
    }
    if (!std::holds_alternative<Self>(part.queries.side.source)) {
      Encode(part.queries.side, *fields.mutable_queries());
    }
    if constexpr (requires { fields.denied_per_query(); }) {
      fields.clear_denied_per_query();
      for (const IdList& ids : part.queries.denied) EncodeIds(ids, *fields.add_denied_per_query());
    }
  };
  if (out.has_nearest()) fill(*out.mutable_nearest());
  if (out.has_matrix()) fill(*out.mutable_matrix());
  if (out.has_reduce()) fill(*out.mutable_reduce());
  if (out.has_radius()) {
    fill(*out.mutable_radius());
    out.mutable_radius()->mutable_radii()->Assign(part.queries.radii.begin(),
                                                  part.queries.radii.end());
  }
}

absl::Status CheckSameVersions(const ReplyInfo& one, const ReplyInfo& other) {
  if (one.data_version == other.data_version && one.queries_version == other.queries_version) {
    return absl::OkStatus();
  }
  return absl::AbortedError("the set was written to between two requests of this query");
}

absl::Status Cursor::Note(const v1::TaggedAnswer& answer) {
  const v1::ReplyHeader* header = HeaderOf(answer);
  if (header == nullptr) return has_header_ ? absl::OkStatus() : Malformed();
  ReplyInfo info = {.data_version = header->data_version(),
                    .queries_version = header->queries_version(),
                    .data_count = header->data_count(),
                    .query_count = query_count_ > 0 ? query_count_ : header->query_count()};
  if (place_.paired) info.data_count = info.query_count;
  if (has_header_) VERNIER_RETURN_IF_ERROR(CheckSameVersions(info, place_.info));
  place_.info = info;
  has_header_ = true;
  return absl::OkStatus();
}

absl::Status Cursor::Locate(const absl::Status& failure) const {
  if (place_.first_query == 0) return failure;
  absl::Status located(failure.code(),
                       absl::StrFormat("%s (in the request whose row 0 is query %d)",
                                       failure.message(), place_.first_query));
  failure.ForEachPayload([&](auto url, const auto& value) { located.SetPayload(url, value); });
  return located;
}

}  // namespace vernier::internal
